// Generated from host/tabwitness/protocol by `python -m build.typescript_types`.

export interface Protocol {
  host_frame: Welcome | Ready | Fault | Request | TellPanel | Chunk;
  worker_frame: Hello | Reply | RosterChanged | RosterStale | PanelSaid;
  page_request:
    | Perceive
    | Resolve
    | Settle
    | AwaitText
    | Highlight
    | Invalidate
    | Act
    | Travel
    | RecallAction
    | AnnounceFrames
    | CheckInput
    | CheckLeaving
    | AimAtFrame;
  command_answers: CommandAnswers;
  page_answers: PageAnswers;
}
export interface Welcome {
  type: "welcome";
  protocol: number;
  version: string;
  build: string;
}
export interface Ready {
  type: "ready";
}
/**
 * A frame could not be used or, if `fatal`, the host cannot serve at all.
 */
export interface Fault {
  type: "fault";
  message: string;
  fatal: boolean;
}
export interface Request {
  type: "request";
  id: number;
  command:
    | Retain
    | Declare
    | ListAccess
    | Join
    | ListTabs
    | Release
    | ShowTab
    | HandBack
    | Capture
    | AskPage
    | MapFrames
    | Perform
    | Recall;
}
/**
 * Releases the tabs of every session but these.
 */
export interface Retain {
  op: "retain";
  sessions: string[];
}
/**
 * Makes a session known, or says how its group should now look.
 */
export interface Declare {
  op: "declare";
  session: string;
  name: string;
  status: "idle" | "running" | "waiting" | "done" | "failed";
  color: "grey" | "blue" | "red" | "yellow" | "green" | "pink" | "purple" | "cyan" | "orange" | null;
  grouped: boolean;
  window: number | null;
  incognito: boolean;
  asking: boolean;
  prompt_window: boolean;
}
export interface ListAccess {
  op: "list_access";
}
/**
 * Takes in the tabs that the user chose, and former members that they have left alone.
 */
export interface Join {
  op: "join";
  session: string;
  tab_ids: number[];
}
export interface ListTabs {
  op: "list_tabs";
  session: string;
  await_tab: string | null;
  wait_ms: number;
}
export interface Release {
  op: "release";
  session: string;
  closing: boolean;
}
export interface ShowTab {
  op: "show_tab";
  session: string;
  tab: string;
  for_user: boolean;
}
/**
 * The user has finished with a tab that they touched.
 */
export interface HandBack {
  op: "hand_back";
  session: string;
  tab: string;
}
export interface Capture {
  op: "capture";
  session: string;
  tab: string;
  document: string;
}
export interface AskPage {
  op: "ask_page";
  session: string;
  tab: string;
  frame: number;
  document: string;
  request: Perceive | Resolve | Settle | AwaitText | Highlight | Invalidate;
}
export interface Perceive {
  op: "perceive";
  mode: "state" | "view" | "find" | "main" | "whole" | "layout" | "log" | "boxes" | "selection";
  start: number | null;
  query: string;
  links: boolean;
  budget_tokens: number;
  wait_ms: number;
}
export interface Resolve {
  op: "resolve";
  gesture: Gesture;
}
/**
 * For `page_tool`, the spot's name is the tool's, and `text` is its arguments as JSON.
 */
export interface Gesture {
  verb:
    | "click"
    | "double_click"
    | "right_click"
    | "hover"
    | "type"
    | "select"
    | "check"
    | "uncheck"
    | "press"
    | "scroll"
    | "drag"
    | "upload"
    | "page_tool";
  at: Spot;
  to: Spot | null;
  text: string;
  place: "replace" | "append" | "prepend";
  confirm: boolean;
}
/**
 * An element by ref or by name, or a point of the viewport. With none, wherever the keys go.
 */
export interface Spot {
  ref: number | null;
  name: string | null;
  role: string | null;
  row: string | null;
  x: number | null;
  y: number | null;
}
/**
 * May be sent right behind its action, and fails unless that goes well.
 */
export interface Settle {
  op: "settle";
  action: string;
  wait_ms: number;
  ahead: Perceive | Resolve | null;
}
export interface AwaitText {
  op: "await_text";
  text: string;
  gone: boolean;
  wait_ms: number;
}
export interface Highlight {
  op: "highlight";
  line: string;
  nth: number;
}
export interface Invalidate {
  op: "invalidate";
}
export interface MapFrames {
  op: "map_frames";
  session: string;
  tab: string;
  frame: number;
  document: string;
}
/**
 * The only command that acts. The worker notes the ticket in its ledger first.
 */
export interface Perform {
  op: "perform";
  session: string;
  ticket: Ticket;
  deed: OpenTab | Load | Revisit | CloseTab | Operate;
}
export interface Ticket {
  id: string;
  expires_ms: number;
}
export interface OpenTab {
  kind: "open_tab";
  url: string;
}
export interface Load {
  kind: "load";
  tab: string;
  url: string;
  confirm: boolean;
}
export interface Revisit {
  kind: "revisit";
  tab: string;
  document: string;
  to: "back" | "forward" | "reload";
  confirm: boolean;
}
export interface CloseTab {
  kind: "close_tab";
  tab: string;
  confirm: boolean;
}
export interface Operate {
  kind: "operate";
  tab: string;
  frame: number;
  document: string;
  act: Act;
  onward: string | null;
}
export interface Act {
  op: "act";
  ticket: Ticket;
  instance: string;
  token: string;
  ref: number;
  seal: string;
  gesture: Gesture;
  files: File[];
  conceal: boolean;
}
export interface File {
  name: string;
  media_type: string;
  base64: string;
}
/**
 * Asks what became of an action, and bars it if it has not started.
 */
export interface Recall {
  op: "recall";
  session: string;
  ticket: Ticket;
  browser_run: string;
  tab: string | null;
  frame: number;
  instance: string | null;
}
export interface TellPanel {
  type: "to_panel";
  panel: number;
  message:
    | Overview
    | Backlog
    | Earlier
    | Logged
    | Draft
    | Unstored
    | Strip
    | Offers
    | Models
    | Found
    | Download
    | Rows
    | Items
    | Routines
    | Saved
    | Refusal;
}
export interface Overview {
  type: "overview";
  model: string | null;
  base_url: string | null;
  providers: ProviderInfo[];
  sessions: SessionSummary[];
  warnings: string[];
  sites: SiteLevels;
  secrets: SecretName[];
  preferences: Preferences;
  profile: string | null;
}
export interface ProviderInfo {
  prefix: string;
  label: string;
  key_variables: string[];
  default_url: string | null;
  example: string;
  key_page: string | null;
}
export interface SessionSummary {
  id: string;
  kind: "chat" | "run" | "mcp" | "shell";
  name: string;
  waiting: boolean;
  running: boolean;
  updated: number;
}
export interface SiteLevels {
  block: string[];
  ask: string[];
  allow: string[];
  trust: string[];
  develop: string[];
}
export interface SecretName {
  site: string;
  name: string;
}
export interface Preferences {
  instructions: string;
  limit: number;
  groups: boolean;
  linger_seconds: number;
  max_steps: number;
  max_minutes: number;
  max_cost: number;
}
export interface Backlog {
  type: "backlog";
  session: string;
  name: string;
  kind: "chat" | "run" | "mcp" | "shell";
  known: boolean;
  read_only: boolean;
  tally: Tally;
  running: string | null;
  events: Logged[];
}
export interface Tally {
  rows: number;
  unverified: number;
  quarantined: number;
}
export interface Logged {
  type: "logged";
  session: string;
  sequence: number;
  event:
    | TurnStarted
    | Corrected
    | ModelSaid
    | Reasoned
    | StepStarted
    | StepEnded
    | Recorded
    | Progress
    | Question
    | Answered
    | Notice
    | TurnEnded;
}
export interface TurnStarted {
  kind: "turn_started";
  turn: string;
  text: string;
  files: string[];
}
/**
 * A message that the user sent while the turn ran.
 */
export interface Corrected {
  kind: "corrected";
  id: string;
  text: string;
  files: string[];
}
export interface ModelSaid {
  kind: "model_said";
  text: string;
}
export interface Reasoned {
  kind: "reasoned";
  text: string;
}
export interface StepStarted {
  kind: "step_started";
  call: string;
  summary: string;
}
export interface StepEnded {
  kind: "step_ended";
  call: string;
  ok: boolean;
  did: string[];
  detail: string;
}
export interface Recorded {
  kind: "recorded";
  tally: Tally;
}
export interface Progress {
  kind: "progress";
  batch: string;
  total: number;
  done: number;
  failed: number;
  unknown: number;
}
export interface Question {
  kind: "question";
  id: string;
  topic: "site" | "access" | "options" | "sign_in" | "action" | "repeat" | "flow" | "show" | "hand_back" | "ask";
  title: string;
  details: string[];
  origins: string[];
  items: number;
  options: string[];
}
export interface Answered {
  kind: "answered";
  id: string;
  answer: "allowed" | "denied" | "expired";
  text: string;
}
export interface Notice {
  kind: "notice";
  text: string;
}
export interface TurnEnded {
  kind: "turn_ended";
  turn: string;
  status: "done" | "failed" | "stopped" | "needs_user";
  text: string;
  can_continue: boolean;
  paused: boolean;
  from_model: boolean;
  needs_setup: boolean;
  citations: Citation[];
  routine: string | null;
  usage: Usage;
}
export interface Citation {
  mark: string;
  receipt: string;
  verified: boolean;
  quote: string;
  url: string;
  title: string;
  seen: number | null;
}
export interface Usage {
  model_calls: number;
  input_tokens: number;
  output_tokens: number;
  cached_tokens: number;
  cost: number | null;
}
export interface Earlier {
  type: "earlier";
  session: string;
  events: Logged[];
}
/**
 * The model's reply so far. It is not logged; the finished text is.
 */
export interface Draft {
  type: "draft";
  session: string;
  text: string;
}
/**
 * The end of a turn that the log has no room for.
 */
export interface Unstored {
  type: "unstored";
  session: string;
  event: TurnEnded;
}
export interface Strip {
  type: "strip";
  session: string;
  sequence: number;
  color: "grey" | "blue" | "red" | "yellow" | "green" | "pink" | "purple" | "cyan" | "orange" | null;
  pills: Pill[];
  watching: boolean;
}
export interface Pill {
  tab: string;
  title: string;
  url: string;
  anchor: boolean;
  focus: boolean;
}
export interface Offers {
  type: "offers";
  offers: Offer[];
}
/**
 * A provider that needs no key pasted. `source` is a variable's name or a server's.
 */
export interface Offer {
  prefix: string;
  base_url: string | null;
  source: string;
  local: boolean;
}
export interface Models {
  type: "models";
  prefix: string;
  names: string[];
}
export interface Found {
  type: "found";
  text: string;
  sessions: SessionSummary[];
}
export interface Download {
  type: "download";
  file: File;
}
export interface Rows {
  type: "rows";
  session: string;
  skip: number;
  rows: Row[];
}
export interface Row {
  values: {
    [k: string]: string | boolean | number | null;
  };
  unverified: string[];
  derived: string[];
  quotes: {
    [k: string]: string;
  };
  url: string | null;
  receipt: string | null;
  seen: number | null;
}
export interface Items {
  type: "items";
  batch: string;
  items: Item[];
}
/**
 * One of a list that is worked through.
 */
export interface Item {
  number: number;
  values: {
    [k: string]: string;
  };
  url: string | null;
  state: "waiting" | "running" | "done" | "failed" | "unknown";
  note: string;
  lane: number;
  attempt: number;
}
export interface Routines {
  type: "routines";
  routines: RoutineSummary[];
}
export interface RoutineSummary {
  name: string;
  description: string;
  parameters: {
    [k: string]: string;
  };
  problem: string | null;
}
export interface Saved {
  type: "saved";
  request: string;
  text: string;
}
export interface Refusal {
  type: "refusal";
  request: string;
  text: string;
}
/**
 * A piece of the JSON text of a frame that is too large for Chrome.
 */
export interface Chunk {
  type: "chunk";
  text: string;
  last: boolean;
}
export interface Hello {
  type: "hello";
  protocol: number;
  version: string;
  profile: string;
  browser_run: string;
  browser: string;
  brand: string;
}
export interface Reply {
  type: "reply";
  id: number;
  answer: unknown;
  problem: Problem | null;
}
export interface Problem {
  code:
    | "ambiguous"
    | "bad_arguments"
    | "blocked"
    | "covered"
    | "generation_changed"
    | "handler_failed"
    | "limit"
    | "load_failed"
    | "needs_approval"
    | "no_access"
    | "no_focus"
    | "not_member"
    | "observer_stale"
    | "policy_stop"
    | "rejected"
    | "stale_ref"
    | "store_failed"
    | "target_missing"
    | "unknown";
  message: string;
}
export interface RosterChanged {
  type: "roster";
  roster: Roster;
}
export interface Roster {
  session: string;
  sequence: number;
  color: "grey" | "blue" | "red" | "yellow" | "green" | "pink" | "purple" | "cyan" | "orange" | null;
  members: Member[];
  away: string[];
}
export interface Member {
  key: string;
  url: string;
  title: string;
  document: string;
  navigating: boolean;
  asleep: boolean;
  load_error: string | null;
  from_form: boolean;
  touched: boolean;
  active: boolean;
  strayed: boolean;
  download: string | null;
  access: boolean;
}
/**
 * Sent at once on any change. Rosters up to this sequence no longer say how things are.
 */
export interface RosterStale {
  type: "stale";
  session: string;
  sequence: number;
}
export interface PanelSaid {
  type: "from_panel";
  panel: number;
  message:
    | Watch
    | ListEarlier
    | Send
    | Control
    | Answer
    | Reveal
    | ShowEvidence
    | RunRoutine
    | ListRows
    | ListItems
    | ExportRows
    | ListRoutines
    | SaveRoutine
    | DeleteRoutine
    | ConnectModel
    | ListModels
    | FindModels
    | SetPreferences
    | SetSite
    | SetSecret
    | Search
    | Rename
    | Delete
    | ExportChat
    | null;
}
/**
 * Sent on every connection. With no session, the host picks the window's latest chat.
 */
export interface Watch {
  type: "watch";
  session: string | null;
  after: number;
  window: number;
  incognito: boolean;
}
export interface ListEarlier {
  type: "list_earlier";
  before: number;
}
/**
 * Starts a turn, or corrects the one that runs. The panel repeats it until the log has `id`.
 */
export interface Send {
  type: "send";
  id: string;
  text: string;
  tabs: SharedTab[];
  files: File[];
  read_only: boolean;
  continues: boolean;
}
export interface SharedTab {
  id: number;
  url: string;
}
export interface Control {
  type: "control";
  action: "stop" | "pause" | "take_over" | "close" | "watch" | "unwatch";
}
export interface Answer {
  type: "answer";
  question: string;
  allow: boolean;
  scope: "once" | "always" | "task";
  times: number;
  text: string;
}
export interface Reveal {
  type: "reveal";
  tab: string;
}
/**
 * For a cell, `values` is its row, which must still be one record on the page.
 */
export interface ShowEvidence {
  type: "show_evidence";
  receipt: string;
  quote: string;
  values: {
    [k: string]: string | boolean | number | null;
  };
  field: string;
}
export interface RunRoutine {
  type: "run_routine";
  id: string;
  name: string | null;
  values: {
    [k: string]: string;
  };
  rows: File | null;
}
export interface ListRows {
  type: "list_rows";
  skip: number;
}
export interface ListItems {
  type: "list_items";
  batch: string;
}
export interface ExportRows {
  type: "export_rows";
  format: "csv" | "xlsx" | "json";
}
export interface ListRoutines {
  type: "list_routines";
}
export interface SaveRoutine {
  type: "save_routine";
  turn: string;
  name: string;
}
export interface DeleteRoutine {
  type: "delete_routine";
  name: string;
}
export interface ConnectModel {
  type: "connect_model";
  model: string;
  base_url: string;
  key: string;
}
export interface ListModels {
  type: "list_models";
  prefix: string;
  base_url: string;
  key: string;
}
/**
 * Looks for keys in the environment, and for servers on this computer.
 */
export interface FindModels {
  type: "find_models";
}
export interface SetPreferences {
  type: "set_preferences";
  preferences: Preferences;
}
export interface SetSite {
  type: "set_site";
  site: string;
  level: "block" | "ask" | "allow" | "trust" | "develop" | null;
}
export interface SetSecret {
  site: string;
  name: string;
  type: "set_secret";
  value: string | null;
}
export interface Search {
  type: "search";
  text: string;
}
export interface Rename {
  type: "rename";
  session: string;
  name: string;
}
export interface Delete {
  type: "delete";
  session: string;
}
export interface ExportChat {
  type: "export_chat";
  session: string;
}
export interface Travel {
  op: "travel";
  ticket: Ticket;
  to: "back" | "forward" | "reload";
}
export interface RecallAction {
  op: "recall_action";
  action: string;
  instance: string;
}
export interface AnnounceFrames {
  op: "announce_frames";
}
export interface CheckInput {
  op: "check_input";
}
/**
 * Whether the page would ask "Leave site?". With `confirm`, it is kept from asking.
 */
export interface CheckLeaving {
  op: "check_leaving";
  confirm: boolean;
}
/**
 * Brings a child frame on to the screen, or fails because something covers it.
 */
export interface AimAtFrame {
  op: "aim_at_frame";
  slot: string;
}
export interface CommandAnswers {
  retain: Nothing;
  declare: Nothing;
  list_access: Access;
  join: Joined;
  list_tabs: Roster;
  release: Nothing;
  show_tab: Nothing;
  hand_back: Nothing;
  capture: Picture;
  ask_page: PageAnswer;
  map_frames: ChildFrames;
  perform: Outcome;
  recall: Finding;
}
export interface Nothing {
  [k: string]: never;
}
export interface Access {
  origins: string[];
}
export interface Joined {
  keys: string[];
}
export interface Picture {
  base64: string | null;
}
/**
 * The worker adds who really answered, as Chrome names the port's other end.
 */
export interface PageAnswer {
  tab: string;
  frame: number;
  document: string;
  answer: unknown;
}
export interface ChildFrames {
  frames: ChildFrame[];
}
export interface ChildFrame {
  slot: string | null;
  frame: number;
  document: string;
  url: string;
}
/**
 * `ran` is false only when it is certain that nothing was done.
 */
export interface Outcome {
  ran: boolean;
  problem: Problem | null;
  tab: string | null;
}
/**
 * What became of an action. With no outcome, nobody can tell.
 */
export interface Finding {
  outcome: Outcome | null;
}
export interface PageAnswers {
  perceive: Perception;
  resolve: Target;
  settle: Settled;
  await_text: Nothing;
  highlight: Nothing;
  invalidate: Nothing;
  act: Outcome;
  travel: Outcome;
  recall_action: Finding;
  announce_frames: Nothing;
  check_input: UnsentInput;
  check_leaving: Objection;
  aim_at_frame: Nothing;
}
export interface Perception {
  page: PageState;
  text: string;
  left_out: string;
  layout: string;
  pdf: string | null;
}
export interface PageState {
  instance: string;
  token: string;
  url: string;
  title: string;
  ready: "loading" | "interactive" | "complete";
  ref_count: number;
  signs: Signs;
}
/**
 * What a page shows of being a wall. The host judges them.
 */
export interface Signs {
  status: number;
  password: boolean;
  card: boolean;
  captcha: boolean;
  fields: number;
  prose_chars: number;
}
/**
 * An element, and what operating it would set off.
 */
export interface Target {
  page: PageState;
  ref: number;
  role: string;
  name: string;
  row: string;
  locator: Locator;
  hints: string;
  activates: boolean;
  writes: boolean;
  submits: FormFacts | null;
  link: string | null;
  values: FieldValue[];
  amounts: string[];
  secret: boolean;
  credentials: boolean;
  searches: boolean;
  guarded: "card" | "captcha" | null;
  seal: string;
  strayed: string[];
}
/**
 * Names a control in a way that outlives its ref.
 */
export interface Locator {
  role: string;
  name: string;
  context: string;
}
export interface FormFacts {
  method: string;
  action: string;
  search: boolean;
  has_file: boolean;
}
export interface FieldValue {
  label: string;
  value: string;
}
export interface Settled {
  effects: Effects;
  ahead: unknown;
}
/**
 * What followed the last action.
 */
export interface Effects {
  leaving: boolean;
  busy: boolean;
  rejected: string | null;
  traffic: Traffic[];
  dialogs: Dialog[];
  new_tabs: string[];
  errors: string[];
  downloads: string[];
  result: string | null;
  changes: Changes | null;
}
/**
 * A request that an action set off. `method` is empty if it is not known.
 */
export interface Traffic {
  method: string;
  url: string;
  beacon: boolean;
  graphql_query: boolean;
  state: "pending" | "ok" | "failed";
}
export interface Dialog {
  kind: "alert" | "confirm" | "prompt" | "leave";
  text: string;
  accepted: boolean;
}
export interface Changes {
  mutated: boolean;
  added_text: string[];
  alerted: boolean;
  items_changed: boolean;
  values_changed: boolean;
}
export interface UnsentInput {
  present: boolean;
}
export interface Objection {
  objects: boolean;
}
