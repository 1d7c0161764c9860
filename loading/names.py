"""From the name of a value as a person types it, to the one that a material has."""

from __future__ import annotations

import difflib
import re
import unicodedata
from collections.abc import Iterable, Sequence

from ..edsl.errors import ShadeloomError
from ..edsl.watching import RESULT, Name

_MOST_LISTED = 24


def find_name(text: str, names: Sequence[Name], owner: str) -> Name:
    """Without `function/`, the material's own comes first, then a function's, then a channel."""
    wanted = unicodedata.normalize("NFKC", text.strip()).removeprefix("sh.")
    if exact := [name for name in names if str(name) == wanted]:
        return exact[0]
    offered = [name for name in names if not name.is_inner]
    alike = [name for name in offered if name.text == wanted]
    alike = [name for name in alike if name.function != RESULT] or alike
    if len(alike) > 1:
        raise ShadeloomError(f"several functions name '{wanted}': write {_either(map(str, alike))}")
    if alike:
        return alike[0]
    spellings = {name.text: str(name) for name in reversed(offered) if not name.is_component}
    spellings |= {str(name): str(name) for name in offered if not name.is_component}
    raise ShadeloomError(f"{owner} names no value '{text}'. {near_names(wanted, spellings)}")


def near_names(wanted: str, spellings: dict[str, str]) -> str:
    """The end of a message. `spellings` has each name under every way of writing it."""
    folded, wanted = {key.casefold(): name for key, name in spellings.items()}, wanted.casefold()
    close = difflib.get_close_matches(wanted, folded, 4)
    close += [key for key in folded if wanted and key.startswith(wanted)][:6]
    if close:
        return f"Did you mean {_either(dict.fromkeys(folded[key] for key in close))}?"
    # One field stands for each struct, or a single PBR would fill the list.
    names = sorted(set(spellings.values()), reverse=True)
    every = sorted({re.sub(r"\.[a-z_]\w*$|\[\d+\].*", "", name): name for name in names}.values())
    more = ", ..." * (len(every) > _MOST_LISTED)
    return f"It has {', '.join(every[:_MOST_LISTED]) or 'none'}{more}"


def _either(names: Iterable[str]) -> str:
    *others, last = (f"'{name}'" for name in names)
    return f"{', '.join(others)} or {last}" if others else last
