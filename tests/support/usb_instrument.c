/* A USB instrument for ArgyllCMS's real spotread, preloaded in place of Linux's /dev/bus/usb.
 *
 * This file is only the wire. usb_instrument.py is the instrument, at the other end of a socket.
 *
 * USB_FOLDER   holds `bus`, which stands for /dev/bus/usb, and `socket`
 */
#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/ioctl.h>
#include <linux/usbdevice_fs.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))
static const char BUS[] = "/dev/bus/usb";

/* The device is the reading end of a pipe of finished transfers, so that poll() waits for one. */
static int finished[2] = {-1, -1}, instrument;

static int on_bus(const char *path) { return !strncmp(path, BUS, strlen(BUS)); }

static const char *moved(const char *path) {
    static char ours[4096];
    if (!on_bus(path)) return path;
    snprintf(ours, sizeof ours, "%s/bus%s", getenv("USB_FOLDER"), path + strlen(BUS));
    return ours;
}

/* No other folder of devices is listed, so that no real port is ever probed. */
DIR *opendir(const char *path) {
    if (!on_bus(path) && !strncmp(path, "/dev", 4)) path = moved("/dev/bus/usb/../no_devices");
    return REAL(opendir)(moved(path));
}

int stat(const char *path, struct stat *found) {
    int failed = REAL(stat)(moved(path), found);
    if (!failed && on_bus(path) && S_ISREG(found->st_mode)) found->st_mode = S_IFCHR | 0666;
    return failed;
}

int open(const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    int mode = va_arg(rest, int);
    va_end(rest);
    if (!on_bus(path) || (flags & O_ACCMODE) == O_RDONLY) return REAL(open)(moved(path), flags, mode);
    struct sockaddr_un address = {AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s/socket", getenv("USB_FOLDER"));
    instrument = socket(AF_UNIX, SOCK_SEQPACKET, 0);
    if (connect(instrument, &address, sizeof address) || pipe(finished)) return -1;
    return finished[0];
}

static void transfer(struct usbdevfs_urb *urb) {
    urb->status = 0;
    if (urb->type == USBDEVFS_URB_TYPE_CONTROL) {
        urb->actual_length = urb->buffer_length - 8; /* Without its header. */
    } else if (urb->endpoint & 0x80) {
        static char reply[8192];
        static int start, end;
        if (start >= end) start = 0, end = recv(instrument, reply, sizeof reply, 0);
        if (end <= 0) urb->status = -ENODEV, end = 0;
        urb->actual_length = end - start < urb->buffer_length ? end - start : urb->buffer_length;
        memcpy(urb->buffer, reply + start, urb->actual_length);
        start += urb->actual_length;
    } else {
        urb->actual_length = send(instrument, urb->buffer, urb->buffer_length, MSG_NOSIGNAL);
        if (urb->actual_length < 0) urb->status = -ENODEV, urb->actual_length = 0;
    }
    write(finished[1], &urb, sizeof urb);
}

int ioctl(int file, unsigned long request, void *argument) {
    if (file != finished[0]) return REAL(ioctl)(file, request, argument);
    if (request == USBDEVFS_SUBMITURB) transfer(argument);
    if (request == USBDEVFS_REAPURBNDELAY) read(file, argument, sizeof(void *));
    return 0;
}

/* The instrument needs no time to settle, and the test moves the clock by the file's size. */
int nanosleep(const struct timespec *wanted, struct timespec *left) {
    return REAL(nanosleep)(&(struct timespec){0, 1000000}, left);
}

time_t time(time_t *also) {
    struct stat minutes;
    char path[4096];
    snprintf(path, sizeof path, "%s/minutes", getenv("USB_FOLDER"));
    time_t now = REAL(time)(NULL) + (REAL(stat)(path, &minutes) ? 0 : 60 * minutes.st_size);
    if (also) *also = now;
    return now;
}
