import pytest

from core.atlas import Atlas
from core.loading import locate
from demo.launch import serve
from demo.page import build_page


@pytest.fixture(scope="session")
def address(reviews):
    page = build_page(reviews, Atlas.load(locate("reviews")))
    yield serve(page, prevent_thread_lock=True, quiet=True)
    page.close()
