"""Ask the operating system what each key types. Codes are those of `KeyEvent`."""

from __future__ import annotations

import ctypes
import sys
from ctypes import byref, c_char_p, c_uint, c_ulong, c_void_p

from .key_layout import CHARACTERS, KeyLayout

_X_SHIFT, _X_ALT_GR, _X_GROUP_SHIFT, _X_CORE_KEYBOARD = 0x01, 0x80, 13, 0x100
_WINDOWS_KEYPAD_POINT, _WINDOWS_TO_SCAN_CODE = 110, 0
_WINDOWS_LEVELS = {0: 0, 1: 1, 6: 2}
"""By the modifiers that are held: none, Shift, and Ctrl with Alt, which is AltGr."""
_SCAN_CODE_TO_LINUX = 9
_MAC_PLACES = "asdfhgzxcv bqweryt123465=97-80]ou[ip lj'k;\\,/nm."
"""What each of macOS's key numbers types on a US layout."""
_MAC_SHIFT, _MAC_OPTION, _MAC_FOR_DISPLAY, _MAC_NO_DEAD_KEYS, _UTF_8 = 2, 8, 3, 1, 0x08000100


def system_layout() -> KeyLayout:
    from psychopy.hardware import keyboard

    if sys.platform == "win32":
        usual = keyboard.keyNamesWin | {_WINDOWS_KEYPAD_POINT: "num_decimal"}
        return _windows(usual, keyboard.keyNamesLinux)
    if sys.platform == "darwin":
        return _macos(keyboard.keyNamesMac)
    return _x11(keyboard.keyNamesLinux)


def _x11(usual: dict[int, str]) -> KeyLayout:
    xlib = ctypes.CDLL("libX11.so.6")
    xlib.XOpenDisplay.restype = c_void_p
    if not (display := c_void_p(xlib.XOpenDisplay(None))):
        raise OSError("the X server does not answer")
    state = (ctypes.c_ubyte * 32)()  # An XkbStateRec, which starts with the active layout's number.
    xlib.XkbGetState(display, _X_CORE_KEYBOARD, state)
    group = state[0]

    def typed(key: int, held: int) -> str:
        symbol, held = c_ulong(), held | group << _X_GROUP_SHIFT
        xlib.XkbLookupKeySym(display, key, held, byref(c_uint()), byref(symbol))
        return chr(symbol.value) if symbol.value < 128 else ""

    levels = 0, _X_SHIFT, _X_ALT_GR
    keys = {key + 1: [typed(key, held) for held in levels] for key in range(8, 256)}
    name = _x11_layout_name(xlib, display, group)
    xlib.XCloseDisplay(display)
    return KeyLayout.of(name, keys, usual)


class _XkbNames(ctypes.Structure):
    _fields_ = [
        ("other_names", c_ulong * (5 + 16 + 32)),
        ("groups", c_ulong * 4),
    ]


class _XkbKeyboard(ctypes.Structure):
    _fields_ = [
        ("display", c_void_p),
        ("flags_and_range", ctypes.c_ushort * 3),
        ("other_parts", c_void_p * 4),
        ("names", ctypes.POINTER(_XkbNames)),
    ]


def _x11_layout_name(xlib: ctypes.CDLL, display: c_void_p, group: int) -> str:
    group_names = 1 << 12
    xlib.XkbAllocKeyboard.restype = ctypes.POINTER(_XkbKeyboard)
    xlib.XGetAtomName.restype = c_char_p
    keyboard = xlib.XkbAllocKeyboard()
    failed = xlib.XkbGetNames(display, group_names, keyboard)
    atom = 0 if failed else keyboard.contents.names.contents.groups[group]
    xlib.XkbFreeKeyboard(keyboard, 0, True)
    return xlib.XGetAtomName(display, c_ulong(atom)).decode(errors="replace") if atom else "unnamed"


def _windows(usual: dict[int, str], linux: dict[int, str]) -> KeyLayout:
    """Here a key's code already follows the layout's letters, but not its signs."""
    assert sys.platform == "win32"
    user32 = ctypes.windll.user32
    keys: dict[int, list[str]] = {}
    for character in CHARACTERS.values():
        held, code = divmod(user32.VkKeyScanW(ord(character)) & 0xFFFF, 256)
        if held in _WINDOWS_LEVELS:
            keys.setdefault(code, ["", "", ""])[_WINDOWS_LEVELS[held]] = character
    scans = {code: user32.MapVirtualKeyW(code, _WINDOWS_TO_SCAN_CODE) for code in [*usual, *keys]}
    places = {code: linux.get(scan + _SCAN_CODE_TO_LINUX, "") for code, scan in scans.items()}
    name = ctypes.create_unicode_buffer(9)
    user32.GetKeyboardLayoutNameW(name)
    return KeyLayout.of(f"Windows layout {name.value}", keys, usual, places)


def _macos(usual: dict[int, str]) -> KeyLayout:
    carbon = ctypes.CDLL("/System/Library/Frameworks/Carbon.framework/Carbon")
    carbon.TISCopyCurrentKeyboardLayoutInputSource.restype = c_void_p
    carbon.TISGetInputSourceProperty.restype = carbon.CFDataGetBytePtr.restype = c_void_p
    carbon.LMGetKbdType.restype = ctypes.c_uint8
    source = c_void_p(carbon.TISCopyCurrentKeyboardLayoutInputSource())

    def part(key: str) -> c_void_p:
        found = carbon.TISGetInputSourceProperty(source, c_void_p.in_dll(carbon, key))
        if not found:
            raise OSError("macOS does not describe the keyboard layout")
        return c_void_p(found)

    table = c_void_p(carbon.CFDataGetBytePtr(part("kTISPropertyUnicodeKeyLayoutData")))

    def typed(key: int, held: int) -> str:
        length, text = c_ulong(), (ctypes.c_uint16 * 4)()
        how = _MAC_FOR_DISPLAY, held, carbon.LMGetKbdType(), _MAC_NO_DEAD_KEYS
        carbon.UCKeyTranslate(table, key, *how, byref(c_uint()), c_ulong(4), byref(length), text)
        return chr(text[0]) if length.value == 1 else ""

    characters = CHARACTERS | {"apostrophe": "'", "backslash": "\\"}
    keys = {
        code: [typed(_MAC_PLACES.index(characters[name]), h) for h in (0, _MAC_SHIFT, _MAC_OPTION)]
        for code, name in usual.items()
        if name in characters
    }
    name = ctypes.create_string_buffer(200)
    carbon.CFStringGetCString(part("kTISPropertyLocalizedName"), name, ctypes.c_long(200), _UTF_8)
    carbon.CFRelease(source)
    return KeyLayout.of(name.value.decode(), keys, usual)
