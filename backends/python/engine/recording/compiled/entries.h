/* Writing entries and texts into the ring, and waiting for dbgtui when it is full.
 *
 * The ring has one area for entries and one for texts, and an entry refers to a text by its place.
 * When either area is full, a lap ends: the program waits until dbgtui has emptied the ring, and
 * then starts at the front again. A text is written only once in an epoch, which is a run of laps
 * that dbgtui ends when it wants to be able to drop the older ones.
 *
 * Nothing here lets go of the interpreter's lock, so no two threads write at once. */

typedef struct {
    uint32_t word, subject;
    uint64_t payload;
} Entry;

typedef struct {
    uint64_t key, place_plus_one;
} WrittenText;

#define FEWEST_TEXT_SLOTS 1024
#define WAITS_PER_CHECK 5000

static struct {
    int is_on;
    long host;
    Py_buffer buffer;
    volatile uint64_t *header;
    char *texts;
    Entry *first, *next, *end;
    uint64_t laps, text_end, text_count, text_slots;
    /* The era grows whenever the texts that were written are forgotten. */
    uint64_t text_era;
    uint32_t epoch;
    WrittenText *written;
} ring;

/* The table of written texts starts here, so that there is one even when memory has run out. */
static WrittenText fewest_texts[FEWEST_TEXT_SLOTS];

/* A ring that is off has no room, so that writing an entry needs only one check. */
static void stop_writing(void)
{
    ring.is_on = 0;
    ring.next = ring.end;
}

static void forget_texts(void)
{
    if (ring.written != fewest_texts)
        free(ring.written);
    ring.written = fewest_texts;
    memset(fewest_texts, 0, sizeof fewest_texts);
    ring.text_slots = FEWEST_TEXT_SLOTS;
    ring.text_count = 0;
    ring.text_era++;
}

/* Wait until dbgtui has emptied the ring, and return whether there is room again. */
COLD int finish_lap(void)
{
    if (!ring.is_on)
        return 0;
    atomic_thread_fence(memory_order_release);
    ring.header[L_LAPS_FILLED] = ring.laps + 1;
    for (int waits = 1; ring.is_on && ring.header[L_LAPS_EMPTIED] <= ring.laps; waits++) {
        int is_orphan = waits % WAITS_PER_CHECK == 0 && kill((pid_t)ring.host, 0) && errno == ESRCH;
        if (ring.header[L_IS_CLOSED] || is_orphan)
            stop_writing();
        nanosleep(&(struct timespec){0, 200000}, NULL);
    }
    if (!ring.is_on)
        return 0;
    atomic_thread_fence(memory_order_acquire);
    ring.laps++;
    ring.text_end = 0;
    ring.next = ring.first;
    if (ring.epoch != ring.header[L_EPOCH]) {
        ring.epoch = (uint32_t)ring.header[L_EPOCH];
        forget_texts();
    }
    return ring.is_on;
}

static inline int has_room(size_t count)
{
    return (size_t)(ring.end - ring.next) >= count;
}

/* Fill the place of an entry. dbgtui reads up to the first word that is zero, so that comes last. */
ALWAYS_INLINE void put_entry(Entry *place, uint32_t word, uint32_t subject, uint64_t payload)
{
    place->subject = subject;
    place->payload = payload;
    atomic_thread_fence(memory_order_release);
    place->word = word;
}

ALWAYS_INLINE void advance_to(Entry *next)
{
    ring.next = next;
    __builtin_prefetch(next + 64, 1); /* dbgtui has cleared this memory, on another core. */
}

/* Write entries that belong together, so that dbgtui sees all of them or none. */
static inline void write_entries(const Entry *entries, size_t count)
{
    if (UNLIKELY(!has_room(count)) && !finish_lap())
        return;
    memcpy(ring.next + 1, entries + 1, (count - 1) * sizeof(Entry));
    put_entry(ring.next, entries->word, entries->subject, entries->payload);
    advance_to(ring.next + count);
}

ALWAYS_INLINE void write_word(uint32_t word, uint32_t subject, uint64_t payload)
{
    if (UNLIKELY(ring.next == ring.end) && !finish_lap())
        return;
    put_entry(ring.next, word, subject, payload);
    advance_to(ring.next + 1);
}

ALWAYS_INLINE void write_entry(uint32_t site, uint32_t tag, uint32_t subject, uint64_t payload)
{
    write_word(site << 8 | tag, subject, payload);
}

/* Return the text's place among all that this process has written. */
static uint64_t add_text(const char *data, size_t size, const char *ending)
{
    size_t ending_size = strlen(ending);
    if (ring.text_end + size + ending_size > L_TEXT_BYTES || ring.next == ring.end)
        finish_lap();
    if (!ring.is_on)
        return 0;
    uint64_t start = ring.text_end;
    memcpy(ring.texts + start, data, size);
    memcpy(ring.texts + start + size, ending, ending_size);
    ring.text_end += size + ending_size;
    atomic_thread_fence(memory_order_release);
    ring.header[L_TEXT_END] = ring.text_end;
    return ring.laps * L_TEXT_BYTES + start;
}

static inline WrittenText *written_text(uint64_t key)
{
    size_t index = (size_t)(key & (ring.text_slots - 1));
    while (ring.written[index].key != key && ring.written[index].place_plus_one)
        index = (index + 1) & (ring.text_slots - 1);
    return &ring.written[index];
}

static void grow_texts(void)
{
    WrittenText *old = ring.written, *grown = calloc(ring.text_slots * 2, sizeof(WrittenText));
    if (!grown) {
        forget_texts();
        return;
    }
    ring.written = grown;
    ring.text_slots *= 2;
    for (size_t index = 0; index < ring.text_slots / 2; index++)
        if (old[index].place_plus_one)
            *written_text(old[index].key) = old[index];
    if (old != fewest_texts)
        free(old);
}

/* Find the place of a short text that has been written, and return whether it is one. */
ALWAYS_INLINE int find_text(PyObject *text, uint64_t *place)
{
    Py_hash_t hash = MEMBER(Py_hash_t, text, text_hash);
    Py_ssize_t length = MEMBER(Py_ssize_t, text, text_length);
    if (hash == -1 || length > L_LONGEST_TEXT)
        return 0;
    uint64_t place_plus_one = written_text((uint64_t)hash ^ (uint64_t)length)->place_plus_one;
    *place = place_plus_one - 1;
    return place_plus_one != 0;
}

/* Return a text's place, and write the text if it is new. A text that is cut ends with a byte that
 * UTF-8 never has, followed by its whole length. Return -1 with an exception set if memory has run
 * out. */
static int64_t place_of(PyObject *text, Py_ssize_t length, Py_ssize_t longest)
{
    if (!ring.is_on)
        return 0;
    PyObject *head = length > longest ? PyUnicode_Substring(text, 0, longest) : Py_NewRef(text);
    if (!head)
        return -1;
    uint64_t key = (uint64_t)PyObject_Hash(head) ^ (uint64_t)length;
    int64_t place = (int64_t)written_text(key)->place_plus_one - 1;
    PyObject *data = place < 0 ? PyUnicode_AsEncodedString(head, "utf-8", "surrogatepass") : NULL;
    if (data) {
        char ending[32] = "\xff";
        if (length > longest)
            snprintf(ending, sizeof ending, "\xfc%lld\xff", (long long)length);
        place = (int64_t)add_text(PyBytes_AsString(data), (size_t)PyBytes_Size(data), ending);
        if (ring.text_count >= L_MOST_TEXTS)
            forget_texts();
        if (ring.text_count * 2 >= ring.text_slots)
            grow_texts();
        *written_text(key) = (WrittenText){key, (uint64_t)place + 1};
        ring.text_count++;
        Py_DECREF(data);
    }
    Py_DECREF(head);
    return place;
}
