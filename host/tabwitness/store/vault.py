"""API keys and site secrets: in the system keyring or, where there is none, a private file."""

import json
import os
from contextlib import suppress
from pathlib import Path

from tabwitness.protocol.errors import SetupError
from tabwitness.settings import config_file, write_private

# In the file, this says that the keyring has the value. So the keyring is opened only when it does.
IN_KEYRING = ""


def vault_file() -> Path:
    return config_file().with_name("keys.json")


def _service() -> str:
    return (
        f"tabwitness {config_file().parent}" if os.environ.get("TABWITNESS_HOME") else "tabwitness"
    )


def _filed() -> dict[str, str]:
    try:
        return dict(json.loads(vault_file().read_text("utf-8")))
    except FileNotFoundError:
        return {}
    except (OSError, ValueError, TypeError) as error:
        raise SetupError(
            f"{vault_file()} is damaged. Delete it and enter the keys again."
        ) from error


def accounts() -> list[str]:
    return list(_filed())


def save(account: str, value: str) -> None:
    import keyring
    from keyring.errors import KeyringError

    try:
        keyring.set_password(_service(), account, value)
        value = IN_KEYRING
    except KeyringError:
        pass
    write_private(vault_file(), json.dumps(_filed() | {account: value}))


def load(account: str) -> str | None:
    filed = _filed().get(account)
    if filed != IN_KEYRING:
        return filed
    import keyring
    from keyring.errors import KeyringError

    try:
        return keyring.get_password(_service(), account)
    except KeyringError as error:
        raise SetupError(
            "The keyring that holds Tabwitness's keys is locked. Unlock it."
        ) from error


def delete(account: str) -> None:
    filed = _filed()
    if filed.pop(account, None) == IN_KEYRING:
        import keyring
        from keyring.errors import KeyringError

        with suppress(KeyringError):
            keyring.delete_password(_service(), account)
    write_private(vault_file(), json.dumps(filed))
