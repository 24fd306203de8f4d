import { useEffect, useState } from "preact/hooks";
import { requestAccess } from "./connection";
import { t } from "./words";

const ALL_SITES = ["<all_urls>"];

export function AllSitesOffer() {
  const [wanted, setWanted] = useState(false);
  useEffect(() => {
    void chrome.permissions.contains({ origins: ALL_SITES }).then((has) => setWanted(!has));
  }, []);
  if (!wanted) return null;
  return (
    <>
      <p>{t("allSitesAbout")}</p>
      <p>
        <button type="button" onClick={async () => setWanted(!(await requestAccess(ALL_SITES)))}>
          {t("allSites")}
        </button>
      </p>
    </>
  );
}
