// Stands in for the frames that a hidden tab never draws, and cuts short animations short.
import { orders } from "./companion/channel";
import { nextTask, until, wake } from "./waiting";

const SHORT_ANIMATION_MS = 1000;
/** A covered window may count as visible, and still draw nothing. */
const FRAME_MS = 50;

/** In a hidden tab the event that says so would wait for a frame too. */
function announceEnd(animation: Animation): void {
  const target = (animation.effect as KeyframeEffect | null)?.target;
  if (animation instanceof CSSAnimation) {
    target?.dispatchEvent(
      new AnimationEvent("animationend", { bubbles: true, animationName: animation.animationName }),
    );
  } else if (animation instanceof CSSTransition) {
    target?.dispatchEvent(
      new TransitionEvent("transitionend", {
        bubbles: true,
        propertyName: animation.transitionProperty,
      }),
    );
  } else animation.dispatchEvent(new AnimationPlaybackEvent("finish"));
}

/** Most fields and buttons fade to another colour when they are used, and nothing waits on that. */
const isRecolouring = (animation: Animation): boolean =>
  animation instanceof CSSTransition && /color|shadow|outline/.test(animation.transitionProperty);

/** A dialog that is still sliding in is not yet where it will be. Returns whether anything moved. */
export function finishAnimations(): boolean {
  const short = document.getAnimations().filter((animation) => {
    const end = Number(animation.effect?.getComputedTiming().endTime);
    return (
      animation.playState === "running" && animation.playbackRate !== 0 && end <= SHORT_ANIMATION_MS
    );
  });
  for (const animation of short) {
    animation.finish();
    if (document.hidden) announceEnd(animation);
  }
  return !short.every(isRecolouring);
}

export function drawHiddenFrame(): void {
  orders.send({ type: "tick" });
  // It forces a layout, which would slow the parsing of a large page.
  if (document.readyState === "loading") return;
  finishAnimations();
  for (const lazy of document.querySelectorAll<HTMLIFrameElement>("iframe[loading=lazy]"))
    lazy.loading = "eager";
}

export async function nextFrame(): Promise<void> {
  let drawn = document.hidden;
  if (drawn) drawHiddenFrame();
  else {
    requestAnimationFrame(() => {
      drawn = true;
      wake();
    });
  }
  await until(() => drawn, FRAME_MS);
  await nextTask();
}
