"""The built book, as a reader's browser shows it."""

import re
from functools import cache
from urllib.parse import unquote, urlsplit

import pytest

from tests.book.contents import DOCUMENTS, HTML, NOTEBOOKS

pytestmark = pytest.mark.browser

# MathJax shows an undefined command as red text, with no error element.
BAD_MATH = """() => [
    ...[...document.querySelectorAll('article .math')]
        .filter(m => !m.querySelector('mjx-container')),
    ...document.querySelectorAll('mjx-merror, mjx-mtext[style*="red"], [mathcolor="red"]'),
].map(element => element.textContent)"""
# TeX that never reached MathJax, as in a caption or a title that was not parsed.
RAW_TEX = r"""() => {
    const article = document.querySelector('article').cloneNode(true);
    article.querySelectorAll('pre, code, .math, mjx-container, script, style')
        .forEach(e => e.remove());
    return article.textContent.match(/\$[^$\n]+\$|\\[a-zA-Z]{2,}|:::/g) || [];
}"""
BAD_IMAGES = """() => [...document.querySelectorAll('article img')]
    .filter(image => !image.naturalWidth || !image.alt || image.alt.includes('_images/'))
    .map(image => image.src.slice(0, 100))"""
PROGRESS_BAR = r"\[\d\d:\d\d[,<]"


@cache
def anchors(path):
    return set(re.findall(r'\bid="([^"]+)"', path.read_text(encoding="utf-8")))


def is_broken(link):
    parts = urlsplit(link)
    path = HTML / unquote(parts.path).lstrip("/")
    return not path.is_file() or (parts.fragment and unquote(parts.fragment) not in anchors(path))


@pytest.mark.parametrize("document", DOCUMENTS)
def test_a_page_is_whole_and_fits_a_phone(visit, site, document):
    page = visit(f"{document}.html", width=400)
    assert page.locator("article h1").count() == 1
    assert page.evaluate(BAD_MATH) == []
    assert page.evaluate(RAW_TEX) == []
    assert page.evaluate(BAD_IMAGES) == []
    assert re.findall(PROGRESS_BAR, page.locator("article").first.text_content()) == []
    links = page.evaluate("[...document.links].map(link => link.href)")
    assert [link for link in set(links) if link.startswith(site) and is_broken(link)] == []
    assert page.evaluate("document.documentElement.scrollWidth") <= 400


def test_the_front_door_leads_to_the_first_page(visit, site):
    page = visit(f"{DOCUMENTS[1]}.html")
    page.goto(site, wait_until="commit")
    page.wait_for_url(f"**/{DOCUMENTS[0]}.html")


def test_search_finds_algorithm_l(visit):
    page = visit("search.html?q=Algorithm+L")
    page.locator("#search-results a[href*='12-algorithm-l']").first.wait_for()


def test_the_menu_opens_on_a_phone(visit):
    page = visit(f"{DOCUMENTS[1]}.html", width=400)
    link = page.locator(".bd-sidebar-primary a[href*='02-']").first
    box = link.bounding_box()
    assert not link.is_visible() or box["x"] + box["width"] <= 0
    page.locator(".primary-toggle:visible").first.click()
    link.click()
    page.wait_for_url(f"**/{DOCUMENTS[2]}.html")


def test_a_solution_unfolds(visit):
    from playwright.sync_api import expect

    solution = visit(f"{DOCUMENTS[1]}.html").locator(".solution").first
    expect(solution).to_have_class(re.compile("toggle-hidden"))
    folded = solution.bounding_box()["height"]
    solution.locator(".admonition-title").click()
    expect(solution).not_to_have_class(re.compile("toggle-hidden"))
    expect(solution.locator(".cell_output").first).to_be_visible()
    assert solution.bounding_box()["height"] > 2 * folded


def test_every_animation_plays(visit):
    from playwright.sync_api import expect

    animated = [path for path in NOTEBOOKS if ".animate(" in path.read_text(encoding="utf-8")]
    assert animated
    for path in animated:
        page = visit(f"book/{path.parent.name}/{path.stem}.html")
        player = page.locator(".growth-animation").first
        frames = player.locator("img")
        expect(frames.last).to_be_visible()
        player.get_by_role("button").click()
        expect(frames.last).to_be_hidden()
        page.wait_for_function("document.querySelector('.growth-animation input').value > 2")
        assert player.locator("img:visible").count() == 1
