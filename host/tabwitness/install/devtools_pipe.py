"""Starts a browser on a DevTools pipe. It quits when the pipe closes, and so cannot outlive us.

Only one command is ever sent, to load our extension into our own profile, since Google Chrome
ignores --load-extension. https://chromedevtools.github.io/devtools-protocol/tot/Extensions/
"""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from tabwitness.protocol.errors import SetupError

# The shell only puts the pipes on the descriptors where the browser looks for them.
ON_DESCRIPTORS = ("/bin/sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >&2', "sh")


class Pipe:
    def __init__(self, command: list[str], **options: Any) -> None:
        (its_input, self._output), (self._input, its_output) = os.pipe(), os.pipe()
        command = [*command, "--remote-debugging-pipe"]
        if sys.platform == "win32":
            import msvcrt

            handles = [msvcrt.get_osfhandle(each) for each in (its_input, its_output)]
            for handle in handles:
                os.set_handle_inheritable(handle, True)
            command.append(f"--remote-debugging-io-pipes={handles[0]},{handles[1]}")
            options["startupinfo"] = subprocess.STARTUPINFO(
                lpAttributeList={"handle_list": handles}
            )
        else:
            command = [*ON_DESCRIPTORS, *command]
            options |= {"stdin": its_input, "stdout": its_output}
        self.process = subprocess.Popen(command, **options)
        os.close(its_input)
        os.close(its_output)

    def load_extension(self, folder: Path) -> None:
        """Blocks until the browser has answered or quit."""
        request = {"id": 1, "method": "Extensions.loadUnpacked", "params": {"path": str(folder)}}
        received = b""
        try:
            os.write(self._output, json.dumps(request).encode() + b"\0")
            while b"\0" not in received and (more := os.read(self._input, 65536)):
                received += more
        except OSError:
            return
        if received and (error := json.loads(received.partition(b"\0")[0]).get("error")):
            raise SetupError(f"The browser would not load the extension: {error.get('message')}")

    def close(self) -> None:
        os.close(self._output)
        os.close(self._input)
