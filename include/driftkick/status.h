/* Status codes and error messages. The library never prints and never exits. */
#ifndef DRIFTKICK_STATUS_H
#define DRIFTKICK_STATUS_H

#ifdef __cplusplus
#define DK_API extern "C" __attribute__((visibility("default")))
#else
#define DK_API __attribute__((visibility("default")))
#endif

typedef enum {
    DK_OK = 0,
    DK_BAD_INPUT,    /* a file or an argument is wrong, or asks for physics that we lack */
    DK_NO_MEMORY,    /* on the host or on the device */
    DK_IO_ERROR,     /* an output could not be written */
    DK_DEVICE_ERROR, /* the device is missing or has failed */
    DK_INTERRUPTED   /* a callback asked to stop */
} dk_status;

/* The cause of the calling thread's latest failure; valid until its next one. */
DK_API const char *dk_error_message(void);

/* The release, as "major.minor.patch". */
DK_API const char *dk_version(void);

#endif
