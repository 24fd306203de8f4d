// Messages that stay inside the extension, and names for the generated unions.
import type * as P from "./protocol";

export type HostFrame = P.Protocol["host_frame"];
export type WorkerFrame = P.Protocol["worker_frame"];
export type Command = P.Request["command"];
export type FromPanel = NonNullable<P.PanelSaid["message"]>;
export type ToPanel = P.TellPanel["message"];
export type PageRequest = P.Protocol["page_request"];

/** One handler for each `op`, returning that op's answer. */
export type Handlers<Request extends { op: keyof Answers }, Answers> = {
  [R in Request as R["op"]]: (request: R) => Answers[R["op"]] | Promise<Answers[R["op"]]>;
};

export type ToPage =
  | { type: "request"; id: number; request: PageRequest }
  | { type: "hello" }
  | { type: "sheet"; url: string; text: string }
  | { type: "tick" }
  | { type: "dismiss" };

export type FromPage =
  | { type: "reply"; id: number; answer: unknown; problem: P.Problem | null }
  | { type: "hello" }
  | { type: "leaving" }
  | { type: "touched" }
  | { type: "pulse"; ms: number }
  | { type: "sheet"; url: string }
  | { type: "slot"; slot: string };

export interface LinkState {
  type: "link";
  state: "connecting" | "ready" | "missing" | "broken" | "old_host" | "old_extension";
  detail: string;
}
