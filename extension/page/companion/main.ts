// Runs in the page's own world, where its dialogs, requests and timers are. It is passive until
// the page script gives it an order, and again once the tab has left the group.
import { setWatch, stir, watch } from "./causes";
import { type Order, orders } from "./channel";
import { installClock, tickClock } from "./clock";
import { installConsole } from "./console";
import { installDialogs, letGo } from "./dialogs";
import { installHiddenTabSupport, tickObservers } from "./hidden";
import { announceListeners, installListeners } from "./listeners";
import { installRequests } from "./requests";

const INSTALLED = Symbol.for("tabwitness");

function obey(order: Order): void {
  if (order.type === "watch") setWatch(order.watch);
  else if (order.type === "stir") stir();
  else if (order.type === "listeners") announceListeners();
  else if (order.type === "let go") letGo();
  else void tickClock().then(tickObservers);
}

if (!(INSTALLED in window)) {
  Object.defineProperty(window, INSTALLED, { value: true });
  installClock();
  installRequests();
  installDialogs();
  installConsole();
  installListeners();
  installHiddenTabSupport(() => watch.on && !navigator.userActivation.isActive);
  orders.listen(obey);
}
