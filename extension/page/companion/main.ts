// Runs in the page's own world, where its dialogs, requests and timers are. It is passive until
// the page script orders it to watch.
import { setWatch, stir } from "./causes";
import { orders } from "./channel";
import { installClock, tickClock } from "./clock";
import { installDialogs } from "./dialogs";
import { installRequests } from "./requests";

const INSTALLED = Symbol.for("tabwitness");

if (!(INSTALLED in window)) {
  Object.defineProperty(window, INSTALLED, { value: true });
  installClock();
  installRequests();
  installDialogs();
  orders.listen((order) => {
    if (order.type === "watch")
      setWatch({ on: true, loading: order.loading, confirm: order.confirm });
    else if (order.type === "rest") setWatch({ on: false, loading: false, confirm: false });
    else if (order.type === "stir") stir();
    else void tickClock();
  });
}
