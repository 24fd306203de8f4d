import { useVirtualizer } from "@tanstack/react-virtual";
import { useRef } from "react";
import { createRoot } from "react-dom/client";

const picked = [];
window.state = () => picked;

function List() {
  const scroller = useRef(null);
  const list = useVirtualizer({
    count: 500,
    estimateSize: () => 30,
    getScrollElement: () => scroller.current,
  });
  return (
    <div ref={scroller} style={{ height: 300, overflow: "auto" }}>
      <div style={{ height: list.getTotalSize(), position: "relative" }}>
        {list.getVirtualItems().map(({ index, start }) => (
          <div key={index} style={{ position: "absolute", top: start, height: 30 }}>
            <button type="button" onClick={() => picked.push(index)}>
              Row {index}
            </button>
          </div>
        ))}
      </div>
    </div>
  );
}

createRoot(root).render(<List />);
