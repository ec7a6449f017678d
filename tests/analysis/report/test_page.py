"""A report's page in a browser, on a phone and on paper."""

import base64
import html
import os
import re
import shutil
import subprocess
import warnings
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from psybooth.analysis.plotting import drawings, render
from psybooth.analysis.report.check import SessionCheck
from psybooth.analysis.report.page import Figures, Live, Page, Section
from psybooth.analysis.results import Chart, Table

pytestmark = pytest.mark.pictures
in_browser = pytest.mark.skipif(
    not (shutil.which("chromium") and shutil.which("pdftotext")),
    reason="Chromium or Poppler is not installed",
)
NAME = "after_long_dark_adaptation_in_the_left_visual_field"
ESTIMATE = "0.0082 [0.0073, 0.0093]"
HEADER = ["condition", "standard", *(f"Threshold (d′ {d}), Contrast" for d in ("−1", "+1"))]


def chart(label):
    def draw(figure):
        figure.subplots().bar(0, 1).patches[0].axes.set_xlabel(label, loc="right")

    return Chart("bar", "A bar.", draw, (11, 3))


@pytest.fixture(scope="module")
def page():
    wide = Table("Wide", [*HEADER, *"efghijk", "flags"], [[NAME, *[ESTIMATE] * 10, "zq"]] * 30)
    advice = f"psybooth fit mlds data/{NAME}/sub-01 --map response:0=1 --map response:1=0"
    check = SessionCheck("Keys", False, "Swapped.", "", section="Fit", advice=advice, unusable=True)
    pictures = [Figures(Path()).picture(chart("rightmost"))]
    return Page(
        "sub-01",
        answers=[Table("Main", HEADER, [[NAME, "0.005", f"{ESTIMATE} (doubtful)", ESTIMATE]])],
        checks=[check],
        sections=[Section("Fit", pictures=pictures, tables=[wide])],
    )


def chromium(folder, content, *options):
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking"
    flags += " disable-component-update disable-sync"
    flags += " no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    (folder / "page.html").write_text(content, "utf-8")
    command = ["chromium", *(f"--{flag}" for flag in flags.split()), *options]
    command += [f"--user-data-dir={folder / 'profile'}", (folder / "page.html").as_uri()]
    return subprocess.check_output(command, stderr=subprocess.DEVNULL, timeout=120).decode()


@in_browser
@pytest.mark.parametrize(("paper", "width_pt"), [("A4", 595), ("letter", 612)])
def test_every_table_and_chart_prints_whole(page, tmp_path, paper, width_pt):
    pdf = tmp_path / "page.pdf"
    content = page.html().replace("</style>", f"@page {{ size: {paper}; }}</style>")
    chromium(tmp_path, content, f"--print-to-pdf={pdf}", "--no-pdf-header-footer")
    words = subprocess.check_output(["pdftotext", "-bbox", pdf, "-"], text=True)
    assert float(re.search(r'<page width="(.*?)"', words)[1]) == pytest.approx(width_pt, abs=1)
    assert words.count(">zq<") == 30 and ">rightmost<" in words
    assert max(map(float, re.findall(r'xMax="(.*?)"', words))) < width_pt - 35


@in_browser
def test_every_printed_page_names_the_section_of_its_charts_and_numbers(tmp_path):
    def section(i):
        pictures = [Figures(Path()).picture(chart(f"chart{i}x"))] * (1 + i % 3)
        table = Table("", ["value"], [[f"number{i}x"]] * (3 + 14 * i))
        return Section(f"heading{i}x", ["A verdict."], pictures=pictures, tables=[table])

    pdf, content = tmp_path / "page.pdf", Page("", sections=list(map(section, range(6)))).html()
    chromium(tmp_path, content, f"--print-to-pdf={pdf}", "--no-pdf-header-footer")
    sheets = subprocess.check_output(["pdftotext", pdf, "-"], text=True).split("\f")
    assert len(sheets) > 6
    for text in sheets:
        below = set(re.findall(r"(?:chart|number)(\d)x", text))
        assert set(re.findall(r"heading(\d)x", text)) == below


@in_browser
@pytest.mark.parametrize(("age_s", "hidden"), [(0, "stale"), (3600, "state")])
def test_a_live_page_notices_that_nothing_writes_it(tmp_path, age_s, hidden):
    live = Live("Running.", datetime.now() - timedelta(seconds=age_s), 300)
    shown = chromium(tmp_path, Page("", live=live).html(), "--dump-dom")
    assert re.findall(r'<p id="(\w+)"[^>]* hidden', shown) == [hidden]


@in_browser
def test_on_a_phone_the_verdict_and_the_main_table_need_no_sideways_scrolling(page, tmp_path):
    measure = """parts = this.contentDocument.querySelectorAll('html, #verdict, #result .table');
        document.title = [...parts].map(part => part.scrollWidth - part.clientWidth)"""
    frame = f'<iframe width=390 height=9999 srcdoc="{html.escape(page.html())}" onload="{measure}">'
    assert "<title>0,0,0</title>" in chromium(
        tmp_path, f"<meta charset=utf-8>{frame}", "--dump-dom"
    )


@in_browser
def test_the_first_screen_has_the_red_verdict_and_the_chart(page, tmp_path):
    shot = tmp_path / "top.png"
    chromium(tmp_path, page.html(), f"--screenshot={shot}", "--window-size=1366,680")
    pixels = np.asarray(Image.open(shot).convert("RGB"), int)
    assert (np.abs(pixels[:200] - [0xB0, 0x00, 0x20]).sum(-1) < 30).sum() > 5000
    assert (np.abs(pixels[:, 800:] - [0x00, 0x72, 0xB2]).sum(-1) < 30).sum() > 5000


def test_each_chart_and_table_can_be_saved_and_a_concern_links_to_its_section(page):
    links = re.findall(r'href="data:.*?,(.*?)" download="(.*?)"', page.html())
    files = {name: base64.b64decode(content).decode("utf-8-sig") for content, name in links}
    assert set(files) == {"main.csv", "bar.svg", "wide.csv"} and "rightmost" in files["bar.svg"]
    assert files["main.csv"].splitlines()[1].startswith(f'{NAME},0.005,"{ESTIMATE}')
    assert re.search(r'href="#(\S+)">Keys<.*id="\1">\s*<h2>Fit', page.html(), re.S)
    assert "DO NOT USE" in str(page) and "--map response:0=1" in str(page)


def test_letters_that_the_usual_font_lacks_come_from_another_or_stay_text():
    from matplotlib.figure import Figure

    # Of the fonts that matplotlib brings, only STIX has these kana and letters.
    label = "の Ⓐ"
    assert len(render(chart(label), Figure).axes[0].xaxis.label.get_fontfamily()) > 1
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        drawings(chart(label), ["png", "pdf"])
        assert "暗順応" in drawings(chart("暗順応"), ["svg"])["svg"].decode()
