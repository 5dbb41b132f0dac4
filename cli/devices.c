#include "command.h"

#include <stdio.h>
#include <string.h>

enum { MAX_DEVICES = 64 };

static bool is_gpu(const dk_device *device)
{
    return strncmp(device->name, "cuda", 4) == 0;
}

static void print_as_json(const dk_device *devices, size_t count, const char *no_gpu)
{
    json_object *root = json_object_new_object(), *list = json_object_new_array();
    for (const dk_device *device = devices; device < devices + count; device++) {
        json_object *entry = json_object_new_object();
        json_object_object_add(entry, "name", json_object_new_string(device->name));
        json_object_object_add(entry, "model", json_object_new_string(device->model));
        json_object_object_add(entry, is_gpu(device) ? "multiprocessors" : "threads",
                               json_object_new_int(device->units));
        json_object_object_add(entry, "memory", json_object_new_uint64(device->memory));
        json_object_array_add(list, entry);
    }
    json_object_object_add(root, "devices", list);
    json_object_object_add(root, "no_gpu", no_gpu ? json_object_new_string(no_gpu) : NULL);
    print_json(root);
}

int run_devices(int argc, char **argv)
{
    const bool json = argc == 2 && strcmp(argv[1], "--json") == 0;
    if (argc == 2 && (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0)) {
        puts("Usage: driftkick devices [--json]\n\nList the names that --device takes here.");
        return 0;
    }
    if (argc > 1 && !json)
        return BAD_INPUT("devices takes no option but --json");
    dk_device devices[MAX_DEVICES];
    const size_t found = dk_devices(devices, MAX_DEVICES);
    const size_t count = found < MAX_DEVICES ? found : MAX_DEVICES;
    const char *no_gpu = dk_cuda_check() == DK_OK ? NULL : dk_error_message();
    if (json) {
        print_as_json(devices, count, no_gpu);
        return 0;
    }
    for (const dk_device *device = devices; device < devices + count; device++)
        printf("%-13s %s, %d %s, %.1f GB\n", device->name, device->model, device->units,
               is_gpu(device) ? "multiprocessors" : "threads", 1e-9 * (double)device->memory);
    if (no_gpu)
        puts(no_gpu);
    return 0;
}
