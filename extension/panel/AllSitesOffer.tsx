import { useEffect, useState } from "preact/hooks";
import { requestAccess } from "./connection";

const ALL_SITES = ["<all_urls>"];

export function AllSitesOffer() {
  const [wanted, setWanted] = useState(false);
  useEffect(() => {
    void chrome.permissions.contains({ origins: ALL_SITES }).then((has) => setWanted(!has));
  }, []);
  if (!wanted) return null;
  return (
    <>
      <p>
        Chrome and I each ask before a new site. Give Chrome's access once, and mine is the only
        question.
      </p>
      <p>
        <button type="button" onClick={async () => setWanted(!(await requestAccess(ALL_SITES)))}>
          Give access to all sites
        </button>
      </p>
    </>
  );
}
