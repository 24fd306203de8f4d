import { ContextMenu, DropdownMenu, HoverCard, Select, Slider, Switch } from "radix-ui";
import { createRoot } from "react-dom/client";

const state = {};
const set = (key) => (value) =>
  Object.assign(state, { [key]: value instanceof Event ? true : value });
window.state = () => state;
const white = { background: "white" };

createRoot(root).render(
  <div style={{ display: "grid", gap: 20, width: 300 }}>
    <Select.Root onValueChange={set("size")}>
      <Select.Trigger aria-label="Size">
        <Select.Value placeholder="Choose" />
      </Select.Trigger>
      <Select.Portal>
        <Select.Content style={white}>
          <Select.Viewport>
            {["Small", "Large"].map((size) => (
              <Select.Item key={size} value={size}>
                <Select.ItemText>{size}</Select.ItemText>
              </Select.Item>
            ))}
          </Select.Viewport>
        </Select.Content>
      </Select.Portal>
    </Select.Root>
    <DropdownMenu.Root>
      <DropdownMenu.Trigger>Actions</DropdownMenu.Trigger>
      <DropdownMenu.Content style={white}>
        <DropdownMenu.Item onSelect={set("archived")}>Archive</DropdownMenu.Item>
      </DropdownMenu.Content>
    </DropdownMenu.Root>
    <ContextMenu.Root>
      <ContextMenu.Trigger>A file</ContextMenu.Trigger>
      <ContextMenu.Content style={white}>
        <ContextMenu.Item onSelect={set("renamed")}>Rename</ContextMenu.Item>
      </ContextMenu.Content>
    </ContextMenu.Root>
    <Switch.Root aria-label="Alerts" onCheckedChange={set("alerts")} style={{ height: 20 }} />
    <Slider.Root
      defaultValue={[10]}
      onValueChange={set("volume")}
      style={{ position: "relative", display: "flex", height: 20 }}
    >
      <Slider.Thumb aria-label="Volume" style={{ display: "block", width: 20, height: 20 }} />
    </Slider.Root>
    <HoverCard.Root>
      <HoverCard.Trigger href="#author">Author</HoverCard.Trigger>
      <HoverCard.Content style={white}>Joined in 2020</HoverCard.Content>
    </HoverCard.Root>
  </div>,
);
