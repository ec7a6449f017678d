/* A stand-in for libGL.so.1 that gives a virtual screen a 60 Hz refresh, and films it.
 *
 * It replaces only the buffer swap. The program under test does not know that it is there.
 *
 * FILM         the file to which each frame is added: when it appeared, then its green pixels
 * FILM_DRIVER  "blocking": the swap returns at the refresh, and the driver gives no times
 *              "mesa":     up to three swaps wait in a queue, and GLX_OML_sync_control times them
 *              "queueing": the same queue, with no way to wait for it
 * FILM_SWAPS   "flip" or "copy": what GLX_INTEL_swap_event says of each swap. If empty, it is absent.
 * FILM_HOLDS   numbers, such as ",0,14,". After swapping those frames, counted among the ones
 *              whose bottom right pixel is white, the process is held up for 40 ms.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { QUEUE = 3, HOLD_NS = 40000000, FRAME_NS = 16666667, SECOND_NS = 1000000000 };
enum { GL_GREEN = 0x1904, GL_UNSIGNED_BYTE = 0x1401, GLX_WIDTH = 0x801D, GLX_HEIGHT = 0x801E };

void glReadPixels(int, int, int, int, unsigned, unsigned, void *);
void glXQueryDrawable(void *, unsigned long, int, unsigned *);

int glXQueryExtension(void *, int *, int *);
int XPutBackEvent(void *, void *);

static unsigned long selected_events;
static int64_t last_refresh, swaps, white_frames;

static int driver_is(const char *name) { return !strcmp(getenv("FILM_DRIVER"), name); }

static int64_t now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * SECOND_NS + now.tv_nsec;
}

static void sleep_until(int64_t ns) {
    struct timespec until = {ns / SECOND_NS, ns % SECOND_NS};
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL) == EINTR) {}
}

void glXSelectEvent(void *display, unsigned long drawable, unsigned long mask) {
    selected_events = mask;
}

static void report_swap(void *display, unsigned long drawable) {
    struct {
        int type;
        unsigned long serial;
        int sent;
        void *display;
        unsigned long drawable;
        int kind;
        long padding[24];
    } event = {.display = display, .drawable = drawable};
    int first_error;
    glXQueryExtension(display, &first_error, &event.type);
    event.type += 1;
    event.kind = strcmp(getenv("FILM_SWAPS"), "copy") ? 0x8182 : 0x8181;
    XPutBackEvent(display, &event);
}

void glXSwapBuffers(void *display, unsigned long drawable) {
    static unsigned width, height;
    static unsigned char *pixels;
    static int film;
    if (!pixels) {
        glXQueryDrawable(display, drawable, GLX_WIDTH, &width);
        glXQueryDrawable(display, drawable, GLX_HEIGHT, &height);
        pixels = malloc(width * height);
        film = open(getenv("FILM"), O_WRONLY | O_CREAT | O_APPEND, 0644);
    }
    glReadPixels(0, 0, width, height, GL_GREEN, GL_UNSIGNED_BYTE, pixels);
    void (*swap)(void *, unsigned long) = dlsym(RTLD_NEXT, "glXSwapBuffers");
    swap(display, drawable);

    int64_t next = now_ns() / FRAME_NS + 1;
    last_refresh = next > last_refresh ? next : last_refresh + 1;
    swaps++;
    if (selected_events & 0x04000000) report_swap(display, drawable);
    write(film, &last_refresh, sizeof last_refresh);
    write(film, pixels, width * height);
    sleep_until((last_refresh - (driver_is("blocking") ? 0 : QUEUE - 1)) * FRAME_NS);

    if (pixels[width - 1] == 255) {
        char number[32];
        snprintf(number, sizeof number, ",%ld,", (long)white_frames++);
        if (strstr(getenv("FILM_HOLDS"), number)) sleep_until(last_refresh * FRAME_NS + HOLD_NS);
    }
}

int glXWaitForSbcOML(void *display, unsigned long drawable, int64_t target, int64_t *microseconds,
                     int64_t *refreshes, int64_t *done) {
    sleep_until(last_refresh * FRAME_NS);
    *microseconds = last_refresh * FRAME_NS / 1000, *refreshes = last_refresh, *done = swaps;
    return 1;
}

const char *glXQueryExtensionsString(void *display, int screen) {
    static char extended[8192];
    const char *(*query)(void *, int) = dlsym(RTLD_NEXT, "glXQueryExtensionsString");
    const char *more = driver_is("mesa") ? "GLX_OML_sync_control " : "";
    const char *events = *getenv("FILM_SWAPS") ? "GLX_INTEL_swap_event " : "";
    snprintf(extended, sizeof extended, "%s%s%s", more, events, query(display, screen));
    return extended;
}
