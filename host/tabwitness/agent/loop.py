"""One turn of a chat: the user's messages, then steps until the task ends or a budget does."""

from tabwitness.agent import briefing
from tabwitness.agent.connections import connect
from tabwitness.agent.dialogue import Dialogue, close_unanswered
from tabwitness.agent.for_each import for_each_tool
from tabwitness.agent.transcript import Transcript
from tabwitness.browser import journal, tabs
from tabwitness.browser.session import Session
from tabwitness.browser.sessions import in_background
from tabwitness.protocol.client import ModelChoice
from tabwitness.protocol.events import Notice
from tabwitness.store.records import Told, TurnRecord, UserMessage
from tabwitness.tools import conversing
from tabwitness.tools.registry import CLIENT_TOOLS, by_name, news_of_tabs
from tabwitness.tools.replies import lines
from tabwitness.tools.work import FOR_THE_USER, Ending, Work

LOOP_TOOLS = CLIENT_TOOLS | by_name(*conversing.TOOLS)


class Loop(Work):
    def __init__(self, session: Session, turn: TurnRecord, choice: ModelChoice) -> None:
        super().__init__(session, turn)
        self.caller, self.choice = session.caller, choice
        self.transcript = Transcript(session)
        tools = LOOP_TOOLS | by_name(for_each_tool(self, choice, self.over_budget))
        self.dialogue = Dialogue(self, self.caller, self.transcript, tools, choice)

    async def run(self, interruption: str | None) -> Ending:
        turn, dialogue = self.turn, self.dialogue
        in_background(connect(self.choice))
        if (
            interruption
            and turn.told == len(turn.messages)
            and (ending := await self._resume(interruption))
        ):
            return ending
        while turn.told < len(turn.messages):
            if refusal := await self._tell(turn.messages[turn.told]):
                return refusal
        while not (ending := dialogue.ending() or self.over_budget()):
            if news := news_of_tabs(self.caller):
                self.transcript.append(Told(text="The tab group has changed.", page=news))
            await dialogue.step()
        return ending

    async def _tell(self, message: UserMessage) -> Ending | None:
        """Gives the model a message of the user's, with a fresh look at the page."""
        turn, session, dialogue = self.turn, self.session, self.dialogue
        await close_unanswered(session, self.transcript)
        joined = await tabs.join(self.caller, message.tabs)
        if self.caller.known_tabs is not None:
            self.caller.known_tabs.update(joined)
        url = None if turn.told else turn.url
        page, view = await briefing.look(dialogue, f"{message.id} start", url)
        if url and not self.caller.focus and view and view.is_error:
            return Ending(
                "needs_user" if view.text.startswith(FOR_THE_USER) else "failed", view.text
            )
        selection = await briefing.attach_selection(dialogue, view) if joined else []
        attachments = [session.files[name] for name in (*message.files, *selection)]
        if advice := await (await dialogue.connection()).learn_limits():
            session.emit(Notice(text=advice))
        share = (await dialogue.room() - len(page.encode())) // 3
        starts_task = not turn.told and not turn.continues
        told = Told(
            text=message.text,
            page=lines(
                page,
                await briefing.main_content(dialogue, view, share) if starts_task else "",
                briefing.describe_files(attachments, share),
            ),
            pictures=[each.jpeg for each in attachments if each.jpeg],
            origin="task" if starts_task else "correction",
        )
        with session.store.transaction():
            self.transcript.append(told)
            turn.told += 1
            session.store.save_turn(turn)
            session.save()
        return None

    async def _resume(self, interruption: str) -> Ending | None:
        await tabs.void_generation(self.caller)
        self.caller.last_view = None
        pending = [call_id for call_id, _ in self.transcript.unanswered()]
        await self.dialogue.run_calls()
        if ending := self.dialogue.ending():
            return ending
        entries = [
            e for call_id in pending for e in await journal.entries_of(self.session, call_id)
        ]
        page, _ = await briefing.look(self.dialogue, f"{self.turn.id} resume")
        await (await self.dialogue.connection()).learn_limits()
        text = f"{interruption} You are resuming the same task. Do not repeat what was done."
        self.transcript.append(Told(text=text, page=lines(*map(journal.account, entries), page)))
        return None

    def over_budget(self) -> Ending | None:
        limits, turn = self.session.browser.settings().turns, self.turn
        if turn.steps >= limits.max_steps:
            spent = f"{limits.max_steps} steps"
        elif turn.seconds >= 60 * limits.max_minutes:
            spent = f"{limits.max_minutes:g} minutes"
        elif (turn.usage.cost or 0) >= limits.max_cost:
            spent = f"${turn.usage.cost:.2f}"
        else:
            return None
        return Ending(
            "needs_user", f"Paused after {spent}, the budget in Settings.", can_continue=True
        )
