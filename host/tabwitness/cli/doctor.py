"""`tabwitness doctor`: each link from the browser to the model, in order."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import closing

from tabwitness import __version__
from tabwitness.agent.connections import try_model
from tabwitness.agent.providers import choose_model
from tabwitness.cli.hosts import Running, ask_host, running_hosts
from tabwitness.cli.terminal import printable
from tabwitness.install.checks import Check, check_registration
from tabwitness.protocol.client import Inspect, Inspected
from tabwitness.protocol.errors import Failure, ModelError, SetupError
from tabwitness.server import profiles
from tabwitness.settings import config_file, load_settings
from tabwitness.store.database import Database

MODEL_SECONDS = 120
RESTART = "Restart the browser."


async def _check_host(host: Running) -> AsyncIterator[Check]:
    try:
        facts = await ask_host(host.folder, Inspect)
    except SetupError as error:
        yield Check("Versions", f"{host}: {error}", RESTART)
        return
    if not isinstance(facts, Inspected):
        return
    yield Check("Connection", f"{host} is connected.")
    versions = f"It runs host {facts.host_version} and extension {facts.extension_version}."
    yield Check("Versions", versions, None if facts.host_version == __version__ else RESTART)
    sites = (
        "all sites" if {"<all_urls>", "*://*/*"} & set(facts.origins) else ", ".join(facts.origins)
    )
    yield Check(
        "Site access",
        f"Chrome gives it {sites}."
        if sites
        else "Chrome gives it no site yet. The panel asks for each.",
    )


def _check_stores() -> Iterator[Check]:
    for folder in profiles.all_folders():
        if (endpoint := profiles.published(folder)) and endpoint.problem:
            yield Check(
                "Host", f"It last stopped with: {endpoint.problem}", f"Mend that. {RESTART}"
            )
        if not (file := folder / "store.db").exists():
            continue
        try:
            with closing(Database.for_reading(file)) as database:
                verdict = database.execute("PRAGMA quick_check(1)")[0][0]
        except (SetupError, Failure) as error:
            verdict = str(error.__cause__ or error)
        remedy = f"Close the browser and move {file} away. A new history is then begun."
        yield (
            Check("Store", f"{file} is sound.")
            if verdict == "ok"
            else Check("Store", f"{file}: {verdict}", remedy)
        )


async def _check_model() -> Check:
    try:
        choice = choose_model(load_settings(), in_panel=False)
        await asyncio.wait_for(try_model(choice), MODEL_SECONDS)
    except (SetupError, ModelError) as error:
        return Check(
            "Model",
            str(error),
            "Connect a model in the panel's Settings. MCP and routines need none.",
        )
    except TimeoutError:
        return Check(
            "Model",
            f"It did not answer in {MODEL_SECONDS} s.",
            "Check its address, and the network.",
        )
    return Check("Model", f"{choice.model} answers.")


async def _checks() -> AsyncIterator[Check]:
    try:
        load_settings()
    except SetupError as error:
        yield Check("Settings", str(error), f"Mend or delete {config_file()}.")
        return
    yield Check(
        "Settings",
        f"{config_file()} is "
        f"{'valid' if config_file().exists() else 'not there, so the defaults apply'}.",
    )
    hosts = await running_hosts()
    for check in check_registration(needed=not hosts):
        yield check
    for host in hosts:
        async for check in _check_host(host):
            yield check
    if not hosts:
        remedy = (
            "Open the browser, see that Tabwitness is turned on at chrome://extensions, "
            "and click its icon."
        )
        yield Check("Connection", "No browser is connected.", remedy)
    for check in _check_stores():
        yield check
    yield await _check_model()


async def doctor() -> int:
    broken = []
    async for check in _checks():
        print(
            printable(f"{'FAIL' if check.remedy else 'ok':<5}{check.link:<13}{check.finding}"),
            flush=True,
        )
        broken += [check] if check.remedy else []
    print(
        f"\nMend this first ({broken[0].link.lower()}): {broken[0].remedy}"
        if broken
        else "\nEverything works."
    )
    return int(bool(broken))
