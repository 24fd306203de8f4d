"""Runs in browser-use's own venv and puts its Tools API behind the harness's MCP client.

One call is one Agent step without the model: some actions, then the state text of the prompt.
The screenshot that a real Agent takes at every step is left out, as it is for the other peers.
"""

import asyncio
import json
import sys

wire, sys.stdout = sys.stdout, sys.stderr

from browser_use import BrowserSession, Tools
from browser_use.agent.prompts import AgentMessagePrompt


async def main(browser: str, profile: str) -> None:
    session = BrowserSession(
        executable_path=browser,
        user_data_dir=profile,
        headless=True,
        viewport={"width": 1280, "height": 720},
        enable_default_extensions=False,
    )
    await session.start()
    tools = Tools()
    model = tools.registry.create_action_model()

    async def act(actions: list[dict], observe: bool) -> tuple[str, bool]:
        lines = []
        for position, action in enumerate(actions):
            if position:
                await asyncio.sleep(session.browser_profile.wait_between_actions)
            result = await tools.act(model(**action), session)
            lines.append(result.error or result.extracted_content or "")
            if result.error or "not available - page may have changed" in lines[-1]:
                return "\n".join(lines), True
        if observe:
            state = await session.get_browser_state_summary(include_screenshot=False)
            lines.append(AgentMessagePrompt(state, None)._get_browser_state_description())
        return "\n".join(lines), False

    while line := await asyncio.to_thread(sys.stdin.readline):
        request = json.loads(line)
        if "id" not in request:
            continue
        result: dict = {}
        if request["method"] == "tools/list":
            result = {"tools": [{"name": "act", "inputSchema": model.model_json_schema()}]}
        elif request["method"] == "tools/call":
            try:
                text, failed = await act(**request["params"]["arguments"])
            except Exception as error:
                text, failed = f"{type(error).__name__}: {error}", True
            result = {"content": [{"type": "text", "text": text}], "isError": failed}
        print(json.dumps({"id": request["id"], "result": result}), file=wire, flush=True)
    await session.kill()


asyncio.run(main(*sys.argv[1:]))
