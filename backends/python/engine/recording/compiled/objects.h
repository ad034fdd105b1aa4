/* What is remembered of the object that was last seen at each address.
 *
 * A large program's table is far larger than the processor's caches, so a look-up is made to miss
 * them only once: a record lies in the table itself, and fills one cache line. A record therefore
 * moves when the table grows, and must be looked up again after anything that may run Python code
 * or encode another value. */

typedef struct {
    const void *address;
    /* `summary` is the place of a table's last summary among the texts. */
    uint64_t fingerprint, seen, copied, summary;
    uint32_t number, kind;
    /* The length is -1 while a change is expected. */
    int32_t holders, length;
    uint16_t changes, epoch;
    /* `lent_in` is the site of the statement that last lent the object. */
    uint32_t lent_in : 24;
    uint32_t is_lent : 1, is_passed : 1, is_handed : 1, is_constructed : 1, is_uncopied : 1, is_recorded : 1;
} Known;

#define FEWEST_OBJECTS 1024

static Known fewest_objects[FEWEST_OBJECTS];

static struct {
    Known *records;
    size_t capacity, count;
} objects = {fewest_objects, FEWEST_OBJECTS};

static inline Known *place_for(const void *address)
{
    size_t index = scattered(address) & (objects.capacity - 1);
    while (objects.records[index].address != address && objects.records[index].address)
        index = (index + 1) & (objects.capacity - 1);
    return &objects.records[index];
}

static void free_records(Known *records, size_t capacity)
{
    if (records != fewest_objects)
        munmap(records, capacity * sizeof(Known));
}

static void forget_objects(void)
{
    free_records(objects.records, objects.capacity);
    memset(fewest_objects, 0, sizeof fewest_objects);
    objects.records = fewest_objects;
    objects.capacity = FEWEST_OBJECTS;
    objects.count = 0;
}

static void grow_objects(void)
{
    Known *old = objects.records;
    size_t capacity = objects.capacity, size = 2 * capacity * sizeof(Known);
    Known *grown = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (grown == MAP_FAILED) {
        stop_writing();
        forget_objects();
        return;
    }
#ifdef MADV_HUGEPAGE
    madvise(grown, size, MADV_HUGEPAGE);
#endif
    objects.records = grown;
    objects.capacity = 2 * capacity;
    for (size_t index = 0; index < capacity; index++)
        if (old[index].address)
            *place_for(old[index].address) = old[index];
    free_records(old, capacity);
}

COLD Known *add_object(const void *address)
{
    if (objects.count * 8 >= objects.capacity * 5)
        grow_objects();
    Known *known = place_for(address);
    known->address = address;
    objects.count++;
    return known;
}

/* Return the record for an address, or NULL if no object has been seen there. */
static inline Known *known_at(const void *address)
{
    Known *known = place_for(address);
    return known->address ? known : NULL;
}

/* Return the record for an address, which is all zeros if it is new. */
ALWAYS_INLINE Known *known_for(const void *address)
{
    Known *known = place_for(address);
    return UNLIKELY(!known->address) ? add_object(address) : known;
}
