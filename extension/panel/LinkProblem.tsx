import type { LinkState } from "../shared/ports";

export function LinkProblem({ link }: { link: LinkState }) {
  return (
    <main class="sheet" aria-live="polite">
      {link.state === "missing" ? (
        <>
          <h1>The Tabwitness host is missing</h1>
          <p>The extension needs its host program, and none is registered with this browser.</p>
          <p>
            Run <code>tabwitness start</code> in a terminal. It opens a browser with the host
            registered.
          </p>
          <p class="note">Chrome says: {link.detail}</p>
        </>
      ) : (
        <>
          <h1>The Tabwitness host cannot run</h1>
          <p>{link.detail}</p>
        </>
      )}
      <p class="note">This page goes away by itself once that is mended.</p>
    </main>
  );
}
