import pytest

from demo.launch import load_models, serve
from demo.page import build_app


@pytest.fixture(scope="session")
def served(store_tiny):
    variants = store_tiny(architecture="cascade"), store_tiny(architecture="text-only", personalisation="token")
    return load_models(["reviews", *map(str, variants)])


@pytest.fixture(scope="session")
def address(served):
    app = build_app(served)
    yield serve(app, prevent_thread_lock=True, quiet=True)
    app.close()
