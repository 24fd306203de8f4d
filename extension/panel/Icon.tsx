const PATHS = {
  plus: "M10 4v12M4 10h12",
  close: "M5.5 5.5l9 9M14.5 5.5l-9 9",
  finish: "M3.5 5.5h13v10h-13zM8 8.5l4 4m0-4l-4 4",
  chats: "M4 5.5h12M4 10h12M4 14.5h8",
  settings:
    "M3.5 6.5h6m4 0h3m-13 7h3m4 0h6M11.5 4.5a2 2 0 100 4 2 2 0 000-4m-3 7a2 2 0 100 4 2 2 0 000-4",
  send: "M10 15.5v-11m-4.5 4.5L10 4.5 14.5 9",
  stop: "M6.5 6.5h7v7h-7z",
  check: "M4.5 10.5L8 14l7.5-8",
  anchor: "M10 7v9.5M10 3.5a1.75 1.75 0 100 3.5 1.75 1.75 0 000-3.5M4 11.5c0 3 3 5 6 5s6-2 6-5",
  spinner: "M10 4a6 6 0 016 6",
  chevron: "M7.5 4.5L13 10l-5.5 5.5",
  routine:
    "M4 9V8a2.5 2.5 0 012.5-2.5h9M13 3l2.5 2.5L13 8m3 3v1a2.5 2.5 0 01-2.5 2.5h-9M7 12l-2.5 2.5L7 17",
  pause: "M7.5 5v10m5-10v10",
  pointer: "M5.5 4l10 5.5-4.5 1.5-2 4.5z",
  attach: "M14 7v6a4 4 0 01-8 0V6a2.5 2.5 0 015 0v7a1 1 0 01-2 0V7",
  copy: "M7.5 7.5h8v8h-8zM4.5 12.5v-8h8",
  rename: "M4.5 15.5l.7-3.2 8-8 2.5 2.5-8 8z",
  download: "M10 4v8.5M6.5 9l3.5 3.5L13.5 9M4.5 15.5h11",
  trash: "M4.5 6h11M8 6V4h4v2M6 6l.7 10h6.6L14 6",
  thought: "M7.5 13.5a5 5 0 115 0v1h-5zM8.5 17h3",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class={`icon ${name}`} viewBox="0 0 20 20" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}

interface ButtonProps {
  icon: IconName;
  label: string;
  onClick(): void;
  pressed?: boolean;
  primary?: boolean;
}

export function IconButton({ icon, label, onClick, pressed, primary }: ButtonProps) {
  return (
    <button
      type="button"
      class={primary ? "round primary" : "round"}
      aria-label={label}
      title={label}
      aria-pressed={pressed}
      onClick={onClick}
    >
      <Icon name={icon} />
    </button>
  );
}
