import shutil

import pytest
from page_runs import answers_harness, respond, run_on_sample

from support.provider import KEY, StandIn

FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
# With no GPU, its emulation and further processes only cost time.
FLAGS += ["--disable-gpu", "--disable-software-rasterizer", "--in-process-gpu", "--disable-site-isolation-trials"]


@pytest.fixture(scope="session")
def page_runs(own_environment, sample, tmp_path_factory):
    """`hostile` has two trials and two judges; `plain` is always right and says nothing of retrieval."""
    root = tmp_path_factory.mktemp("pages")
    with StandIn(respond) as server, pytest.MonkeyPatch.context() as patch:
        patch.setenv("HG_AGENT_BASE_URL", server.url)
        patch.setenv("HG_AGENT_API_KEY", KEY)
        judged = {"judge_models": ("exact", "generous"), "judge_controls": True, "trials": 2}
        run_on_sample(root, "hostile", answers_harness(root / "hostile-harness", sample, hostile=True), **judged)
        run_on_sample(root, "plain", answers_harness(root / "plain-harness", sample, hostile=False))
    return root


@pytest.fixture(scope="module")
def tab(needs):
    executable = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    needs(not executable and "needs Chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=executable, args=FLAGS) as browser:
        yield browser.new_page()


@pytest.fixture
def visit(tab):
    """Opens a file. The test fails if the page asks for anything else, or reports any error."""
    opened, requested, complaints = [], [], []
    listeners = {
        "request": lambda request: requested.append(request.url),
        "console": lambda message: complaints.append(message.text),
        "pageerror": lambda error: complaints.append(str(error)),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)

    def open_file(path, width=1200, scheme="light", state=""):
        tab.set_viewport_size({"width": width, "height": 800})
        tab.emulate_media(color_scheme=scheme)
        opened.append(path.absolute().as_uri())
        if state:
            tab.goto("about:blank")  # or a change of the state alone would not load the page anew
        tab.goto(opened[-1] + state)
        return tab

    yield open_file
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert (set(requested), complaints) == (set(opened), [])
