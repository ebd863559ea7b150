"""The machines that the bot is put on: their users, folders, proxies, Redis and Python."""

import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from bot.settings import Settings
from bot.state import redis_server as servers
from engines.protocol import UserError
from tests.support import in_process
from tests.support.bot_api import TOKEN, until
from tests.support.processes import ROOT, Process, environment
from tests.support.proxies import Relay

NOBODY = 65534
# Fails the import before it could queue anything, if the product has not switched telemetry off.
GUARD = """
import os, sys
def guard(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
sys.addaudithook(guard)
"""
_WRITE = re.compile(r"O_WRONLY|O_RDWR|O_CREAT|^\d+ +(mkdir|rename|unlink|symlink|link|bind)")


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_serving_needs_no_rights_and_touches_only_its_folder_telegram_and_redis(api, tmp_path):
    with tempfile.TemporaryDirectory() as scratch:  # short, so that Redis's socket fits in it
        home, trace = Path(scratch).resolve(), tmp_path / "trace"
        variables = environment(home, GUARD, token=TOKEN, api_url=api.url)
        variables |= {"HOME": str(tmp_path), "PYTHONDONTWRITEBYTECODE": "1"}
        variables.pop("ORT_DISABLE_TELEMETRY", None)
        command = [sys.executable, "-P", "-m", "bot", "run"]
        if os.getuid() == 0:
            # This user can write nothing of the install. It may read it, wherever root put it.
            os.chown(home, NOBODY, NOBODY)
            user = f"--reuid={NOBODY} --regid={NOBODY} --clear-groups"
            reading = "--inh-caps=+dac_read_search --ambient-caps=+dac_read_search"
            command = ["setpriv", *user.split(), *reading.split(), *command]
        calls = "trace=%file,connect,bind,sendto,sendmsg,sendmmsg"
        tracer = ["strace", "-f", "-qq", "--seccomp-bpf", "-y", "-e", calls, "-o", trace]
        with Process([*tracer, *command], tmp_path / "log", cwd=home, env=variables) as traced:
            until(lambda: "is running" in traced.log or traced.child.poll() is not None)
            assert traced.child.poll() is None, traced.log
            try:
                for chat, text in enumerate(("/story a fox", "你好", "hello", "/poem 月"), 1):
                    assert api.ask(chat, text).text
                assert api.ask(4, "/card").method == "sendPhoto"
            finally:
                os.kill(int(trace.read_text().split(None, 1)[0]), signal.SIGTERM)
            assert traced.child.wait(60) == 0 and 'File "' not in traced.log
    lines = trace.read_text(errors="replace").splitlines()
    reached = set(re.findall(r'sin6?_port=htons\((\d+)\)[^"]*"([^"]+)"', "\n".join(lines)))
    assert reached == {(api.url.rpartition(":")[2], "127.0.0.1")}
    written = [line for line in lines if _WRITE.search(line) and "resumed" not in line]
    paths = {path for line in written for path in re.findall(r'"(/[^"]*)"', line)}
    assert {path for path in paths if not path.startswith(str(home))} <= {"/dev/null"}
    assert any("appendonly" in line for line in written)


def test_a_file_named_bot_py_in_the_working_folder_is_never_run(
    api, redis_server, tmp_path, monkeypatch
):
    (tmp_path / "bot.py").write_text("open('ran', 'w').close()")
    monkeypatch.chdir(tmp_path)
    api.files["f"] = "白日依山尽，黄河入海流。欲穷千里目，更上一层楼。".encode()
    document = {"file_id": "f", "file_unique_id": "f", "file_name": "poems.txt"}
    # Idle time, which is all that the local worker asks for, may never come on a busy machine.
    eager = "import os; os.nice = os.sched_setscheduler = lambda *_: 0"
    settings = {"local_worker": "true", "admins": 1, "prelude": eager}
    with (
        redis_server.client() as redis,
        in_process.running(tmp_path, api, redis_server.url, **settings),
    ):
        api.ask(1, "", document=document, caption="poem")
        until(lambda: redis.exists("rq:workers") or Path("ran").exists())
    assert not Path("ran").exists() and (tmp_path / "corpora/poem/poems.txt").exists()


@pytest.mark.parametrize("scheme", ["socks5", "http"])
def test_telegram_is_reached_through_a_proxy(api, redis_server, tmp_path, scheme):
    with Relay(int(api.url.rpartition(":")[2]), scheme) as proxy:
        variables = {"all_proxy": f"{scheme}://127.0.0.1:{proxy.port}"}
        closed = "http://127.0.0.1:1"  # so only the proxy can get through
        with in_process.running(
            tmp_path, api, redis_server.url, variables=variables, api_url=closed
        ):
            assert "cleared" in api.ask(1, "/reset").text


def test_a_wrong_proxy_gets_one_line(api, redis_server, tmp_path):
    variables = {"all_proxy": "socks://me:secret@127.0.0.1:1"}
    said = in_process.refusal(tmp_path, api, redis_server.url, variables=variables)
    assert "socks5://" in said and "secret" not in said


def test_a_redis_that_is_too_old_gets_one_line(redis_server, tmp_path, monkeypatch):
    monkeypatch.setattr(servers, "OLDEST", 99)
    settings = Settings(home=tmp_path, redis_url=redis_server.url, _env_file=None)
    with pytest.raises(UserError, match="too old"), servers.running(settings):
        pass


@pytest.mark.parametrize(
    ("machine", "pythons", "said"),
    [
        ("Linux", {"python3": 14, "python3.12": 12}, "python3.12\n"),
        ("Linux", {"python3": 11, "python3.13": 13}, "python3\n"),
        ("Linux", {"python3": 14}, "needs Python 3.11, 3.12 or 3.13"),
        ("Darwin", {"python3": 12}, "Intel Mac"),
    ],
)
def test_the_installer_picks_a_python_that_has_wheels(tmp_path, machine, pythons, said):
    programs = {"uname": f'[ "$1" = -s ] && echo {machine} || echo x86_64'}
    for name, minor in pythons.items():
        pretend = f"import sys; sys.version_info = (3, {minor}, 0)"
        programs[name] = f'exec "{sys.executable}" -S -c "{pretend}; $2"'
    for name, script in programs.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o700)
    command = ["/bin/sh", ROOT / "deploy" / "find-python.sh"]
    result = subprocess.run(command, env={"PATH": tmp_path}, capture_output=True, text=True)
    assert result.stdout == said if said.endswith("\n") else said in result.stderr
    assert (result.returncode == 0) == bool(result.stdout)
