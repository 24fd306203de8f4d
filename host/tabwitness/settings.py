"""Where things are kept, and `config.toml`."""

import os
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import platformdirs
from pydantic import Field, ValidationError

from tabwitness.protocol.addresses import site_pattern
from tabwitness.protocol.base import Message, explain
from tabwitness.protocol.errors import SetupError
from tabwitness.protocol.panel import Preferences
from tabwitness.protocol.sites import Level, SiteLevels

Minutes = Annotated[float, Field(gt=0)]
VARIABLES = {
    "model": "TABWITNESS_MODEL",
    "base_url": "TABWITNESS_BASE_URL",
    "context_tokens": "TABWITNESS_CONTEXT_TOKENS",
    "browser": "TABWITNESS_BROWSER",
}


class TabSettings(Message):
    limit: int = Field(default=20, ge=1, le=200)
    groups: bool = True
    linger_seconds: float = Field(default=120, ge=0)
    idle_minutes: Minutes = 60


class TurnSettings(Message):
    max_steps: int = Field(default=100, ge=1)
    max_minutes: Minutes = 60
    max_cost: float = Field(default=5, gt=0)
    resume_minutes: Minutes = 10
    question_minutes: Minutes = 30
    # MCP clients give up on a call after about a minute.
    client_wait_seconds: float = Field(default=45, gt=0)


class BulkSettings(Message):
    tabs: int = Field(default=6, ge=1, le=50)
    tabs_per_site: int = Field(default=6, ge=1, le=50)


class HistorySettings(Message):
    keep_days: float | None = Field(default=None, gt=0)


class Settings(Message):
    model: str | None = None
    base_url: str | None = None
    context_tokens: int = Field(default=48_000, ge=4000)
    vision: bool | None = None
    instructions: str = Field(default="", max_length=10_000)
    browser: str | None = None
    profile: str | None = None
    sites: SiteLevels = Field(default_factory=SiteLevels)
    tabs: TabSettings = Field(default_factory=TabSettings)
    turns: TurnSettings = Field(default_factory=TurnSettings)
    bulk: BulkSettings = Field(default_factory=BulkSettings)
    history: HistorySettings = Field(default_factory=HistorySettings)


def _home() -> Path | None:
    home = os.environ.get("TABWITNESS_HOME")
    return Path(home).expanduser().resolve() if home else None


def data_folder() -> Path:
    return _home() or platformdirs.user_data_path("tabwitness", appauthor=False)


def config_file() -> Path:
    folder = _home() or platformdirs.user_config_path("tabwitness", appauthor=False)
    return folder / "config.toml"


def private_folder(folder: Path) -> Path:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def write_private(file: Path, text: str) -> None:
    """Replaces the file in one step, readable by this user alone."""
    draft = private_folder(file.parent) / f"{file.name}.{os.getpid()}.new"
    draft.touch(mode=0o600)
    draft.write_text(text, "utf-8")
    draft.replace(file)


def _config_text() -> str:
    try:
        return config_file().read_text("utf-8-sig")
    except FileNotFoundError:
        return ""
    except UnicodeDecodeError as error:
        raise SetupError(f"{config_file()} is not UTF-8 text. Save it as UTF-8.") from error
    except OSError as error:
        raise SetupError(f"{config_file()} cannot be read: {error.strerror}.") from error


def load_settings() -> Settings:
    from_environment = {
        field: value for field, name in VARIABLES.items() if (value := os.environ.get(name))
    }
    try:
        return Settings.model_validate(tomllib.loads(_config_text()) | from_environment)
    except tomllib.TOMLDecodeError as error:
        raise SetupError(f"{config_file()} is not valid TOML: {error}.") from error
    except ValidationError as error:
        field = str(error.errors()[0]["loc"][0])
        source = VARIABLES[field] if field in from_environment else config_file()
        raise SetupError(f"{source} has a wrong setting: {explain(error)}.") from error


@contextmanager
def _editing_config() -> Iterator[Any]:
    """Keeps the user's comments and layout, and never writes over a file that it cannot read."""
    import tomlkit

    load_settings()
    document = tomlkit.parse(_config_text())
    yield document
    write_private(config_file().resolve(), tomlkit.dumps(document))


def save_model(model: str, base_url: str | None) -> None:
    with _editing_config() as document:
        document["model"] = model
        if base_url:
            document["base_url"] = base_url
        else:
            document.pop("base_url", None)


def _table_of(preference: str) -> str | None:
    tables: dict[str, type[Message]] = {"tabs": TabSettings, "turns": TurnSettings}
    return next((name for name, kind in tables.items() if preference in kind.model_fields), None)


def preferences_in(settings: Settings) -> Preferences:
    flat = vars(settings) | vars(settings.tabs) | vars(settings.turns)
    return Preferences(**{name: flat[name] for name in Preferences.model_fields})


def save_preferences(preferences: Preferences) -> None:
    with _editing_config() as document:
        before = preferences_in(load_settings())
        for name, value in preferences:
            if value != getattr(before, name):
                table = _table_of(name)
                (document.setdefault(table, {}) if table else document)[name] = value
        try:
            Settings.model_validate(document.unwrap())
        except ValidationError as error:
            raise SetupError(f"{explain(error)}.") from error


def save_site(site: str, level: Level | None) -> None:
    try:
        SiteLevels.model_validate({level or "ask": [site]})
    except ValidationError as error:
        raise SetupError(f"{explain(error).partition(': ')[2]}.") from error
    with _editing_config() as document:
        sites = document.setdefault("sites", {})
        for listed in sites.values():
            for same in [each for each in listed if site_pattern(each) == site_pattern(site)]:
                listed.remove(same)
        if level:
            sites.setdefault(level, []).append(site.strip())


class LiveSettings:
    """Follows the file by its time and size at each use, which costs an idle host nothing."""

    def __init__(self) -> None:
        self._file = config_file()
        self._stamp = self._current_stamp()
        self._settings = load_settings()
        self.problem: str | None = None

    def _current_stamp(self) -> tuple[int, int] | None:
        try:
            status = self._file.stat()
        except OSError:
            return None
        return status.st_mtime_ns, status.st_size

    def __call__(self) -> Settings:
        if (stamp := self._current_stamp()) != self._stamp:
            self._stamp = stamp
            try:
                self._settings, self.problem = load_settings(), None
            except SetupError as error:
                self.problem = f"{error} The last good settings still apply."
        return self._settings
