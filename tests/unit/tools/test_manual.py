"""The generated blocks of the manual follow the models and the parser."""

import pytest

from tools.manual import filled_page


def filled(directory, text):
    page = directory / "page.md"
    page.write_text(text)
    return filled_page(page)


def test_a_block_is_rewritten_and_keeps_its_links_and_the_text_around_it(tmp_path):
    stale = "| [`optional`](values.md#files) | old |\n| `gone` | old |\n"
    text = filled(tmp_path, f"Above\n<!-- keys: ValuesFile -->\n{stale}<!-- end -->\nBelow\n")
    assert text.startswith(
        "Above\n<!-- keys: ValuesFile -->\n| Key | Meaning |\n|---|---|\n| `path`"
    )
    assert text.endswith(
        "| [`optional`](values.md#files) | Go on when the file does not exist. |\n"
        "\n<!-- end -->\nBelow\n"
    )
    assert "gone" not in text
    assert filled(tmp_path, text) == text


def test_without_leaves_out_the_keys_of_a_base(tmp_path):
    text = filled(tmp_path, "<!-- keys: AddonSpec without Defaults -->\n<!-- end -->\n")
    assert "| `forEach` |" in text and "| `chart` |" not in text


def test_a_command_has_its_arguments(tmp_path):
    text = filled(tmp_path, "<!-- commands -->\n<!-- end -->\n")
    assert r"| `STACK STACK` `[ADDON…]` `-o text\|json` |" in text


def test_a_block_with_no_end_does_not_swallow_the_text_up_to_the_next(tmp_path):
    with pytest.raises(ValueError, match="has no <!-- end -->"):
        filled(tmp_path, "<!-- keys: WaveSpec -->\nProse\n<!-- commands -->\n<!-- end -->\n")
