"""Steps between greys, the gamma ramp, sound devices and the page of `timing`."""

import subprocess

import numpy as np
import pytest
import rig
import sound_card

from benchmarks.validation.grey_steps import INSTRUMENTS, verify
from psybooth.analysis.errors import InputError
from psybooth.runner.calibration.steps import greys_to_read
from psybooth.runner.devices import readiness
from psybooth.runner.devices.desktop import check_mac
from psybooth.runner.devices.gamma_ramp import summarise
from psybooth.runner.devices.sound import choose_device
from psybooth.runner.profiles import save_monitor
from psybooth.stimuli.frames import Scene

COARSE = {"kind": "gabor", "frequency_cpd": 0.4, "sd_deg": 2}


@pytest.mark.parametrize("instrument", ["0.2%, typed", "0.5% noise"])
@pytest.mark.parametrize("link", ["good", "limited range", "limited, stretched again"])
def test_verification_is_wrong_in_at_most_2_percent_of_simulated_calibrations(link, instrument):
    rng = np.random.default_rng(0)
    passed = [verify(link, INSTRUMENTS[instrument], rng)[0] == "even" for _ in range(200)]
    assert np.mean(np.not_equal(passed, link == "good")) <= 0.02


@pytest.mark.parametrize("size", [256, 1024, 4096])
def test_the_identity_is_known_at_any_size_and_a_scaled_ramp_is_measured_where_it_merges(size):
    line = np.tile(np.linspace(0, 1, size), (3, 1))
    assert summarise(line).checksum == summarise(line * 0xFF00 / 0xFFFF).checksum == "identity"
    ramp = summarise(line * 250 / 255)
    assert ramp.white == [250] * 3 and (size > 256 or len(ramp.merged_greys) == 5)
    assert set(greys_to_read(rig.CURVE, ramp)[4:-4]) & set(ramp.merged_greys)
    assert summarise(0 * line) is None


@pytest.fixture
def set_ramp(own_display):
    def change(gamma, brightness=1):
        words = "--output", "screen", "--gamma", gamma, "--brightness", str(brightness)
        subprocess.run(["xrandr", "--display", own_display, *words], check=True)

    yield change
    change("1:1:1")


def test_a_ramp_that_changes_after_the_calibration_or_during_a_run_stops_it(
    set_ramp, booth, monkeypatch
):
    monkeypatch.setattr(readiness, "RAMP_EVERY_S", 0)
    set_ramp("1:1:1")
    earlier = rig.monitor()
    made = earlier.calibration.model_copy(update={"gamma_ramp": booth.desktop.gamma_ramp()})
    profile = earlier.changed(calibrations=[made])
    assert readiness.start_recording(booth, profile)["gamma_ramp"] == "identity"
    booth.display.load([Scene(10)])
    set_ramp("1:1:1", brightness=0.8)
    with pytest.raises(InputError, match="the gamma ramp has just changed"):
        booth.display.load([Scene(10)])
    with pytest.raises(InputError, match=r"was the identity.*204, 204, 204, and 51 greys.*night"):
        readiness.start_recording(booth, profile)
    set_ramp("1:1:0.8")
    with pytest.raises(InputError, match="has changed since the calibration"):
        readiness.start_recording(booth, profile)
    assert readiness.start_recording(booth, earlier)["gamma_ramp"] != "identity"


def test_with_no_stored_ramp_a_session_still_keeps_the_one_that_it_began_with():
    def sitting(ramp, date="2027-01-01"):
        return {"monitor": {"calibration": {"date": date}}, "display": {"gamma_ramp": ramp}}

    readiness.check_same_booth([], sitting("warm"))
    readiness.check_same_booth([sitting("identity")], sitting("warm", date="2027-02-01"))
    with pytest.raises(InputError, match="The gamma ramp has changed"):
        readiness.check_same_booth([sitting("identity")], sitting("warm"))


HOSTS = [
    {"name": "MME", "default_output_device": 1},
    {"name": "Windows WASAPI", "default_output_device": 4},
]
NAMES = ["Microphone (USB)", "Speakers (Realtek)", "Headphones (USB)"]
DEVICES = [
    {"index": i, "name": NAMES[i % 3], "hostapi": i // 3, "max_output_channels": 2 * bool(i % 3)}
    for i in range(6)
]


@pytest.mark.parametrize(("wanted", "index"), [(None, 4), ("usb", 5), (NAMES[1], 4), (2, 2)])
def test_on_windows_a_device_is_opened_through_wasapi(wanted, index):
    assert choose_device(wanted, DEVICES, HOSTS, default=1)["index"] == index


def test_a_sound_device_is_never_guessed():
    assert choose_device(None, DEVICES[:3], HOSTS[:1], default=2)["index"] == 2
    with pytest.raises(OSError, match=r"any of: Headphones \(USB\); Speakers"):
        choose_device("e", DEVICES, HOSTS, 1)
    with pytest.raises(OSError, match='none is called "HDMI"'):
        choose_device("HDMI", DEVICES, HOSTS, 1)


def test_the_pyglet_that_crashes_on_a_mac_is_refused():
    check_mac("14.5", "1.5.31")
    with pytest.raises(InputError, match=r"install pyglet==1\.5\.31"):
        check_mac("14.5", "1.5.27")


def test_a_booth_with_many_faults_gets_a_whole_page_that_names_nobody(tmp_path, outsider):
    person, profile, page = outsider(256, 160), tmp_path / "private.yaml", tmp_path / "page.txt"
    subprocess.run(["setxkbmap", "de"], env=person.env, check=True)
    sound_card.Listener(person, tmp_path)
    person.env |= {"XDG_SESSION_TYPE": "wayland", "USER": "private", "LOGNAME": "private"}
    save_monitor(rig.monitor(name="private", refresh_hz=20, calibrations=[]), profile)
    block = rig.two_intervals(keys={"first": "z", "second": "m"})
    config = rig.write_yaml(tmp_path / "private_study.yaml", {"blocks": [block]})
    person.start("timing", profile, "--config", config, "-o", page)
    said, text = person.finish(), page.read_text("utf-8")
    assert said.endswith(text) and person.process.returncode == 1
    assert "Not ready. Mend: Desktop, Screen, Calibration, Refresh" in text and "Xfce" in text
    assert 'German: "z" is at the US "y"' in text and "ms, as reported by ALSA" in text
    assert not any(word in text for word in ("private", str(tmp_path)))
    assert len(text.splitlines()) < 60


def test_a_monitor_with_an_x_screen_of_its_own_is_not_taken_for_a_copied_one(tmp_path, outsider):
    person = outsider(640, 400, "-screen", "1", "256x160x24")
    save_monitor(rig.monitor(256, 160, screen=1, refresh_hz=20), tmp_path / "booth.yaml")
    config = rig.write_yaml(tmp_path / "a.yaml", {"blocks": [rig.yes_no(stimulus=COARSE)]})
    person.start("timing", tmp_path / "booth.yaml", "--config", config)
    said = person.finish()
    assert "Screen 1 has 256 × 160 pixels." in said and "The window covers its X screen" in said
