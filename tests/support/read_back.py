"""Frames read back from a real window."""

import ctypes

import numpy as np
import rig


class Filmed(rig.FakeDisplay):
    """A real window with a steady clock in place of vertical sync. It keeps what it shows."""

    def __init__(self, window):
        self.window, self.size_px, self.time, self.frames = window, window.size_px, 0.0, []
        self.load, self.revise, self.set_curve = window.load, window.revise, window.set_curve
        window._win._afterFBOrender = self._read

    def _read(self):
        gl, (width, height) = self.window.drawing._gl, self.size_px
        pixels = np.empty((height, width, 4), np.uint8)
        gl.glReadBuffer(gl.GL_BACK)
        pointer = pixels.ctypes.data_as(ctypes.c_void_p)
        gl.glReadPixels(0, 0, width, height, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, pointer)
        self.frames.append(pixels[::-1, :, :3])

    def flip(self, loaded, frame=0):
        self.window.flip(loaded, frame)
        self.time += 1 / 60
        return self.time

    def mean_luminance(self, scene, frames):
        self.set_curve(rig.CURVE)
        (loaded,) = self.load([scene])
        total = 0
        for _ in range(frames):
            self.flip(loaded)
            total += rig.CURVE[self.frames.pop()[..., 1]]
        return total / frames


class FilmedQuickly(Filmed):
    """Draws text and blanks once, since software takes long over each frame."""

    last = None

    def flip(self, loaded, frame=0):
        if loaded is self.last and not loaded.scene.pictures:
            self.frames.append(self.frames[-1])
            self.time += 1 / 60
            return self.time
        self.last = loaded
        return super().flip(loaded, frame)
