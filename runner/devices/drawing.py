"""Drawing into a PsychoPy window: composed in linear luminance, then linearised and dithered.

Patches are drawn pixel for pixel by a shader of our own, and the hardware's gamma ramp is left
alone. Nothing here flips the window or reads a clock.
"""

from __future__ import annotations

import ctypes
import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...experiments.monitor import GREYS, NOMINAL_CD_M2
from ...stimuli.frames import Scene
from ...stimuli.geometry import Box, Guns, Patch
from ...stimuli.layers import Layer

TABLE_SIZE = 4096
NOISE_SIZE = 1024

_VERTEX = """#version 120
void main() { gl_Position = gl_Vertex; gl_TexCoord[0] = gl_MultiTexCoord0; }
"""
_PATCH = """#version 120
uniform sampler2D picture;
uniform vec3 gain;
void main() { gl_FragColor = texture2D(picture, gl_TexCoord[0].st) * vec4(gain, 1.0); }
"""
# The table gives the fractional level of each gun's light. It is indexed by the square root,
# which keeps it fine near black. Adding uniform noise before the floor picks between the two
# neighbouring levels so that the expected luminance is exact (Allard & Faubert, 2008).
_OUTPUT = f"""#version 120
uniform sampler2D frame, table, noise;
uniform vec2 shift;
vec4 levels(float at) {{ return texture2D(table, vec2(at, 0.5)); }}
void main() {{
    vec3 linear = clamp(texture2D(frame, gl_TexCoord[0].st).rgb, 0.0, 1.0);
    vec3 at = (sqrt(linear) * {TABLE_SIZE - 1}.0 + 0.5) / {TABLE_SIZE}.0;
    float dither = texture2D(noise, (gl_FragCoord.xy + shift) / {NOISE_SIZE}.0).r;
    vec3 level = vec3(levels(at.r).r, levels(at.g).g, levels(at.b).b);
    gl_FragColor = vec4(floor(level + dither) / 255.0, 1.0);
}}
"""


@dataclass(frozen=True)
class _Picture:
    """A layer's textures and display lists."""

    images: Sequence[int]
    rectangle: int
    cover: tuple[int, int] | None
    """The texture and the list that hide what lies under it."""


@dataclass(frozen=True)
class _Loaded:
    scene: Scene
    before: int
    """The display list of all that lies under the pictures."""
    pictures: Sequence[tuple[Layer, _Picture]]
    """From the lowest."""
    after: int
    aids: int


def _upload_key(layer: Layer) -> object:
    """The same images may be shown at several places, or to each eye."""
    return id(layer.images_cd_m2), layer.box, layer.guns


class Drawing:
    """Fills the floating-point frame buffer of `win`, and sets how its flip turns that to greys."""

    def __init__(self, win: Any) -> None:
        from psychopy.visual.shaders import compileProgram
        from pyglet import gl

        self._win, self._gl = win, gl
        self._textures: list[int] = []
        self._lists: list[int] = []

        win.depthTest = False
        gl.glDisable(gl.GL_DITHER)
        gl.glBindTexture(gl.GL_TEXTURE_2D, win.frameTexture)
        self._filter(gl.GL_NEAREST, gl.GL_CLAMP_TO_EDGE)
        self._patch_program = compileProgram(_VERTEX, _PATCH)
        self._output_program = compileProgram(_VERTEX, _OUTPUT)
        self._gain = gl.glGetUniformLocation(self._patch_program, b"gain")
        self._shift = gl.glGetUniformLocation(self._output_program, b"shift")
        gl.glUseProgram(self._output_program)
        for unit, name in enumerate([b"frame", b"table", b"noise"]):
            gl.glUniform1i(gl.glGetUniformLocation(self._output_program, name), unit)
        # Evenly spread, and clear of 0 and 1, so that a whole grey level never flickers.
        noise = np.random.default_rng(0).permutation(np.linspace(1e-4, 1 - 1e-4, NOISE_SIZE**2))
        self._upload(noise.reshape(NOISE_SIZE, NOISE_SIZE), unit=2, wrap=gl.GL_REPEAT)
        self._table: int | None = None
        self.set_curve(NOMINAL_CD_M2)
        # The same full-screen quad as PsychoPy's, in one call from Python instead of ten.
        quad = gl.glGenLists(1)
        gl.glNewList(quad, gl.GL_COMPILE)
        win._renderFBO()
        win._finishFBOrender()
        gl.glEndList()
        win._prepareFBOrender = self._start_output
        win._renderFBO, win._finishFBOrender = partial(gl.glCallList, quad), lambda: None

    @property
    def size_px(self) -> tuple[int, int]:
        # On a high-DPI screen the window's own size is in larger, logical pixels.
        width, height = self._win.frameBufferSize
        return int(width), int(height)

    def set_curve(self, curve_cd_m2: NDArray) -> None:
        self._black, self._span = float(curve_cd_m2.min()), float(np.ptp(curve_cd_m2))
        wanted = self._black + self._span * np.linspace(0, 1, TABLE_SIZE) ** 2
        if self._table is not None:
            self._gl.glDeleteTextures(1, self._gl.GLuint(self._table))
        table = np.apply_along_axis(lambda gun: np.interp(wanted, gun, GREYS), 0, curve_cd_m2)[None]
        self._table = self._upload(table, unit=1, interpolate=True)

    def load(self, scenes: Sequence[Scene]) -> list[Any]:
        gl = self._gl
        gl.glDeleteTextures(len(self._textures), (gl.GLuint * len(self._textures))(*self._textures))
        for display_list in self._lists:
            gl.glDeleteLists(display_list, 1)
        self._lists = []
        patches = dict.fromkeys(
            patch for scene in scenes for patch in (*scene.beneath, *scene.above, *scene.aids)
        )
        textures = {patch: self._upload(self._rgba(patch)) for patch in patches}
        self._textures = list(textures.values())
        # A stimulus that lasts through several scenes is uploaded once.
        pictures: dict[object, _Picture] = {}
        for scene in scenes:
            for layer in scene.pictures:
                if _upload_key(layer) not in pictures:
                    pictures[_upload_key(layer)] = self._picture(layer, scene)
        loaded = [self._compile(scene, textures, pictures) for scene in scenes]
        # Drivers put off uploads until a texture is first drawn, which must not be a timed frame.
        for each in loaded:
            self.draw(each, each.scene.aids_from)
            for layer, picture in each.pictures:
                gl.glScissor(layer.box.left, self.size_px[1] - 1 - layer.box.top, 1, 1)
                for image in picture.images:
                    gl.glBindTexture(gl.GL_TEXTURE_2D, image)
                    gl.glCallList(picture.rectangle)
                if picture.cover:
                    gl.glCallList(picture.cover[1])
        gl.glScissor(0, 0, *self.size_px)
        gl.glFinish()
        return loaded

    def revise(self, loaded: _Loaded, scene: Scene) -> _Loaded:
        """Upload only the pictures whose images are new."""
        gl, pictures = self._gl, []
        for (old, picture), layer in zip(loaded.pictures, scene.stacked(), strict=True):
            if layer.images_cd_m2 is not old.images_cd_m2 or layer.box != old.box:
                images = [*picture.images, *(picture.cover or ())[:1]]
                gl.glDeleteTextures(len(images), (gl.GLuint * len(images))(*images))
                self._textures = [each for each in self._textures if each not in images]
                for display_list in (picture.rectangle, *(picture.cover or ())[1:]):
                    gl.glDeleteLists(display_list, 1)
                    self._lists.remove(display_list)
                picture = self._picture(layer, scene)
            pictures.append((layer, picture))
        return replace(loaded, scene=scene, pictures=pictures)

    def draw(self, loaded: _Loaded, frame: int) -> None:
        """`frame` counts from the scene's start. It only picks textures and sets their gains."""
        gl = self._gl
        gl.glCallList(loaded.before)
        for layer, picture in loaded.pictures:
            if not layer.is_on(frame):
                continue
            if picture.cover:
                gl.glCallList(picture.cover[1])
            scale = loaded.scene.gain(layer, frame) / self._span
            red, green, blue = layer.tint or (1, 1, 1)
            for index, gain in layer.weights(frame):
                gain *= scale
                gl.glUniform3f(self._gain, gain * red, gain * green, gain * blue)
                gl.glBindTexture(gl.GL_TEXTURE_2D, picture.images[index])
                gl.glCallList(picture.rectangle)
        gl.glCallList(loaded.after)
        if frame >= loaded.scene.aids_from and loaded.scene.aids:
            gl.glCallList(loaded.aids)

    def _start_output(self) -> None:
        self._gl.glUseProgram(self._output_program)
        self._gl.glUniform2f(self._shift, random.getrandbits(10), random.getrandbits(10))

    def _rgba(self, patch: Patch) -> NDArray:
        rgba = np.empty((patch.box.height, patch.box.width, 4), np.float32)
        rgba[..., :3] = np.atleast_3d((patch.luminance_cd_m2 - self._black) / self._span)
        rgba[..., 3] = 1 if patch.opacity is None else patch.opacity
        return rgba

    def _upload(
        self, values: NDArray, unit: int = 0, interpolate: bool = False, wrap: int = 0
    ) -> int:
        gl, name = self._gl, self._gl.GLuint()
        data = np.ascontiguousarray(values, np.float32)
        gl.glGenTextures(1, ctypes.byref(name))
        gl.glActiveTexture(gl.GL_TEXTURE0 + unit)
        gl.glBindTexture(gl.GL_TEXTURE_2D, name)
        self._filter(gl.GL_LINEAR if interpolate else gl.GL_NEAREST, wrap or gl.GL_CLAMP_TO_EDGE)
        stored, given = {
            (): (gl.GL_LUMINANCE32F_ARB, gl.GL_LUMINANCE),
            (3,): (gl.GL_RGBA32F_ARB, gl.GL_RGB),
            (4,): (gl.GL_RGBA32F_ARB, gl.GL_RGBA),
        }[data.shape[2:]]
        height, width = data.shape[:2]
        gl.glTexImage2D(
            gl.GL_TEXTURE_2D, 0, stored, width, height, 0, given, gl.GL_FLOAT, data.ctypes.data
        )
        gl.glActiveTexture(gl.GL_TEXTURE0)
        if error := gl.glGetError():
            raise OSError(f"the graphics driver refused a {width} × {height} texture ({error:#x})")
        return name.value

    def _filter(self, sampling: int, wrap: int) -> None:
        gl = self._gl
        for setting in (gl.GL_TEXTURE_MIN_FILTER, gl.GL_TEXTURE_MAG_FILTER):
            gl.glTexParameteri(gl.GL_TEXTURE_2D, setting, sampling)
        for setting in (gl.GL_TEXTURE_WRAP_S, gl.GL_TEXTURE_WRAP_T):
            gl.glTexParameteri(gl.GL_TEXTURE_2D, setting, wrap)

    def _compile(
        self, scene: Scene, textures: dict[Patch, int], pictures: dict[object, _Picture]
    ) -> _Loaded:
        gl = self._gl
        before, after, aids = (gl.glGenLists(1) for _ in range(3))
        self._lists += [before, after, aids]
        background = (np.broadcast_to(scene.background_cd_m2, 3) - self._black) / self._span

        gl.glNewList(before, gl.GL_COMPILE)
        gl.glViewport(0, 0, *self.size_px)
        gl.glScissor(0, 0, *self.size_px)
        gl.glClearColor(*background.tolist(), 1)
        gl.glClear(gl.GL_COLOR_BUFFER_BIT)
        gl.glEnable(gl.GL_BLEND)
        gl.glBlendFunc(gl.GL_SRC_ALPHA, gl.GL_ONE_MINUS_SRC_ALPHA)
        gl.glUseProgram(self._patch_program)
        gl.glUniform3f(self._gain, 1, 1, 1)
        self._quads(scene.beneath, textures)
        # A floating-point frame buffer adds negative values too.
        gl.glBlendFunc(gl.GL_ONE, gl.GL_ONE)
        gl.glEndList()

        gl.glNewList(after, gl.GL_COMPILE)
        gl.glBlendFunc(gl.GL_SRC_ALPHA, gl.GL_ONE_MINUS_SRC_ALPHA)
        gl.glUniform3f(self._gain, 1, 1, 1)
        self._quads(scene.above, textures)
        gl.glEndList()

        gl.glNewList(aids, gl.GL_COMPILE)
        self._quads(scene.aids, textures)
        gl.glEndList()
        stacked = [(layer, pictures[_upload_key(layer)]) for layer in scene.stacked()]
        return _Loaded(scene, before, stacked, after, aids)

    def _picture(self, layer: Layer, scene: Scene) -> _Picture:
        gl, images = self._gl, [self._upload(image) for image in layer.images_cd_m2]
        rectangle = gl.glGenLists(1)
        self._textures += images
        self._lists.append(rectangle)
        gl.glNewList(rectangle, gl.GL_COMPILE)
        self._rectangle(layer.box, layer.guns)
        gl.glEndList()
        if layer.opacity is None:
            return _Picture(images, rectangle, None)
        patch = Patch(
            layer.box, np.array(scene.background_cd_m2, ndmin=3), layer.opacity, layer.guns
        )
        texture, cover = self._upload(self._rgba(patch)), gl.glGenLists(1)
        self._textures.append(texture)
        self._lists.append(cover)
        gl.glNewList(cover, gl.GL_COMPILE)
        gl.glBlendFunc(gl.GL_SRC_ALPHA, gl.GL_ONE_MINUS_SRC_ALPHA)
        gl.glUniform3f(self._gain, 1, 1, 1)
        self._quads([patch], {patch: texture})
        gl.glBlendFunc(gl.GL_ONE, gl.GL_ONE)
        gl.glEndList()
        return _Picture(images, rectangle, (texture, cover))

    def _quads(self, patches: Sequence[Patch], textures: dict[Patch, int]) -> None:
        for patch in patches:
            self._gl.glBindTexture(self._gl.GL_TEXTURE_2D, textures[patch])
            self._rectangle(patch.box, patch.guns)

    def _rectangle(self, box: Box, guns: Guns | None) -> None:
        gl, (width, height) = self._gl, self.size_px
        if guns:
            gl.glColorMask(*guns, True)
        gl.glBegin(gl.GL_QUADS)
        for s, t in ((0, 0), (0, 1), (1, 1), (1, 0)):
            gl.glTexCoord2f(s, t)
            x, y = box.left + s * box.width, box.top + t * box.height
            gl.glVertex2f(2 * x / width - 1, 1 - 2 * y / height)
        gl.glEnd()
        if guns:
            gl.glColorMask(True, True, True, True)
