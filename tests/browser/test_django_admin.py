"""A routine on a real application that we did not write."""

import json
import re
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from tests.support.model import call, click, in_turn, type_in

SERVE = """
import os, sys, django
from django.core.management import call_command
os.environ["DJANGO_SETTINGS_MODULE"] = "office.settings"
django.setup()
call_command("migrate", verbosity=0)
from django.contrib.auth.models import User
from django.contrib.staticfiles.handlers import StaticFilesHandler
from django.core.servers.basehttp import ThreadedWSGIServer, WSGIRequestHandler
from office.wsgi import application
User.objects.create_superuser("admin", "admin@a.test", "a-test-password")
User.objects.bulk_create(User(username=f"user{n:02}", email=f"u{n}@a.test", first_name=["Ada", "Bo", "Cy"][n % 3]) for n in range(20))
server = ThreadedWSGIServer(("127.0.0.1", 0), WSGIRequestHandler)
server.set_app(StaticFilesHandler(application))
print(server.server_port, flush=True)
server.serve_forever()
"""


@pytest.fixture
def admin(tmp_path):
    subprocess.run([sys.executable, "-m", "django", "startproject", "office", tmp_path], check=True)
    options = {
        "cwd": tmp_path,
        "stdout": subprocess.PIPE,
        "stderr": subprocess.DEVNULL,
        "text": True,
    }
    with subprocess.Popen([sys.executable, "-c", SERVE], **options) as server:
        yield f"http://127.0.0.1:{server.stdout.readline().strip()}/admin/"
        server.kill()


def test_signing_in_adding_a_group_and_listing_users_replays(home, model, admin, tmp_path):
    home.configure(model)
    home.run("secret", "127.0.0.1", "password", stdin="a-test-password\n")

    def record_users(conversation):
        found = re.findall(r"\| (user\d+) \| (\S+) \|", conversation.last)
        return call("record", rows=[{"user": user, "email": email} for user, email in found])

    model.script = in_turn(
        call(
            "act",
            steps=[
                type_in("Username:", "admin"),
                type_in("Password:", "{{secret:password}}", submit=True),
            ],
        ),
        call("navigate", url=f"{admin}auth/group/add/"),
        call("act", steps=[type_in("Name:", "Editors"), click("Save")]),
        call("navigate", url=f"{admin}auth/user/?q=Ada"),
        call("read_page"),
        record_users,
        "Done.",
    )
    saved = home.run(
        "run", "Add a group, and list each Ada", "--url", admin, "--headless", "--save", "office"
    )
    assert "Its parameters: username, name, q." in saved.stderr
    replayed = home.run(
        "routine",
        "run",
        "office",
        "--set",
        "name=Reviewers",
        "--set",
        "q=Bo",
        "--headless",
        "--json",
    )
    rows = json.loads(replayed.stdout)["rows"]
    assert [(row["values"], row["unverified"]) for row in rows] == [
        ({"user": f"user{n:02}", "email": f"u{n}@a.test"}, []) for n in range(1, 20, 3)
    ]
    with closing(sqlite3.connect(tmp_path / "db.sqlite3")) as database:
        assert database.execute("SELECT name FROM auth_group ORDER BY id").fetchall() == [
            ("Editors",),
            ("Reviewers",),
        ]
