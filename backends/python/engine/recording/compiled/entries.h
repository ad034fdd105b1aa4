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

#define TEXT_SLOTS (2 * L_MOST_TEXTS)
#define WAITS_PER_CHECK 5000

static struct {
    int is_on;
    long host;
    Py_buffer buffer;
    volatile uint64_t *header;
    char *texts;
    Entry *first, *next, *end;
    uint64_t laps, text_end, text_count;
    /* The era grows whenever the texts that were written are forgotten. */
    uint64_t text_era;
    uint32_t epoch;
    WrittenText *written;
} ring;

/* A ring that is off has no room, so that writing an entry needs only one check. */
static void stop_writing(void)
{
    ring.is_on = 0;
    ring.next = ring.end;
}

static void forget_texts(void)
{
    free(ring.written);
    ring.written = calloc(TEXT_SLOTS, sizeof(WrittenText));
    ring.text_count = 0;
    ring.text_era++;
    if (!ring.written)
        stop_writing();
}

/* Wait until dbgtui has emptied the ring, and return whether there is room again. */
__attribute__((noinline, cold)) static int finish_lap(void)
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

/* dbgtui reads up to the first word that is zero, so the first word is written last. */
static inline void write_entries(const Entry *entries, size_t count)
{
    if (UNLIKELY((size_t)(ring.end - ring.next) < count) && !finish_lap())
        return;
    Entry *place = ring.next;
    ring.next += count;
    __builtin_prefetch(place + 64, 1); /* dbgtui has cleared this memory, on another core. */
    for (size_t index = 1; index < count; index++)
        place[index] = entries[index];
    place->subject = entries->subject;
    place->payload = entries->payload;
    atomic_thread_fence(memory_order_release);
    place->word = entries->word;
}

static inline void write_word(uint32_t word, uint32_t subject, uint64_t payload)
{
    write_entries(&(Entry){word, subject, payload}, 1);
}

static inline void write_entry(uint32_t site, uint32_t tag, uint32_t subject, uint64_t payload)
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
    size_t index = (size_t)(key & (TEXT_SLOTS - 1));
    while (ring.written[index].place_plus_one && ring.written[index].key != key)
        index = (index + 1) & (TEXT_SLOTS - 1);
    return &ring.written[index];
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
        if (ring.is_on) {
            *written_text(key) = (WrittenText){key, (uint64_t)place + 1};
            ring.text_count++;
        }
        Py_DECREF(data);
    }
    Py_DECREF(head);
    return place;
}
