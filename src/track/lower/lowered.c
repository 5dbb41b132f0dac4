#include "track/lower/lowered.h"

enum { MAX_KNOWN = 8192, MAX_BYTES = 16 << 20 };

/* Followed by the operations. */
typedef struct {
    uint64_t key, size; /* [bytes] */
} entry;

static uint64_t key_of(const dk_setting *setting)
{
    const dk_splitting s = setting->splitting;
    return (uint64_t)setting->twin << 32 | (uint64_t)s.steps << 16 | (uint64_t)s.rule << 8 |
           s.exact;
}

static void keep(dk_lowered *known, entry header, const char *ops)
{
    const bool room = dk_buffer_reserve(&known->entries, sizeof header + header.size) == DK_OK;
    known->count = room ? known->count + 1 : MAX_KNOWN;
    if (!room)
        return;
    (void)dk_buffer_append(&known->entries, &header, sizeof header);
    (void)dk_buffer_append(&known->entries, ops, header.size);
}

void dk_lower_twin(dk_lowered *known, dk_emitter *out, const dk_lowering *lowering,
                   const dk_element *element, size_t index)
{
    const dk_setting *setting = (const dk_setting *)lowering->settings.data + index;
    const uint64_t key = key_of(setting);
    const size_t start = out->code.size, end = known->entries.size;
    const bool recalls = setting->twin != index && !out->failed && known->count < MAX_KNOWN &&
                         end < MAX_BYTES &&
                         (known->recall.slots || !dk_recall_create(&known->recall, MAX_KNOWN));
    const size_t at =
        recalls ? *dk_recall_find(&known->recall, dk_hash(0, &key, sizeof key), (uint32_t)end)
                : end;
    const entry *found = at < end ? (const entry *)(known->entries.data + at) : NULL;
    if (found && found->key == key) {
        out->failed = dk_buffer_reserve(&out->code, found->size + DK_READ_AHEAD) != DK_OK ||
                      dk_buffer_append(&out->code, found + 1, found->size) != DK_OK;
        return;
    }
    dk_lower_element(out, lowering, element, (int)index);
    if (recalls && !found && !out->failed)
        keep(known, (entry){key, out->code.size - start}, out->code.data + start);
}

void dk_lowered_free(dk_lowered *known)
{
    dk_recall_free(&known->recall);
    dk_buffer_free(&known->entries);
}
