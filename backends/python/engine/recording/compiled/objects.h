/* What is remembered of the object that was last seen at each address.
 *
 * A large program's records are far larger than the processor's caches. They lie in the order of
 * their first sighting, so that a loop over many objects reads them in sequence, and a small index
 * finds them. A record moves when the table grows, and must be looked up again after anything that
 * may run Python code or encode another value. */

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
#define SLOTS_PER_RECORD 2

static Known fewest_records[FEWEST_OBJECTS] __attribute__((aligned(sizeof(Known))));
static uint32_t fewest_slots[SLOTS_PER_RECORD * FEWEST_OBJECTS];

/* A slot of the index has a record's number in the bits of `mask`. Its other bits are those of the
 * address's hash, which spare a look at another address's record. Record zero stays empty. */
static struct {
    Known *records;
    uint32_t *slots, mask, count;
} objects;

static inline size_t room_for_records(void)
{
    return ((size_t)objects.mask + 1) / SLOTS_PER_RECORD;
}

/* Return the slot that has an address, or else the empty one that it would get. */
static inline uint32_t *slot_of_object(const void *address)
{
    uint32_t hash = (uint32_t)scattered(address), mask = objects.mask;
    for (uint32_t index = hash;; index++) {
        uint32_t *slot = &objects.slots[index & mask];
        if (((*slot ^ hash) <= mask && objects.records[*slot & mask].address == address) || !*slot)
            return slot;
    }
}

/* Return the record for an address, or the empty one, which is only to be read. */
static inline Known *place_for(const void *address)
{
    return &objects.records[*slot_of_object(address) & objects.mask];
}

static void index_record(uint32_t number)
{
    const void *address = objects.records[number].address;
    *slot_of_object(address) = ((uint32_t)scattered(address) & ~objects.mask) | number;
}

static inline size_t size_of_table(size_t room)
{
    return room * (sizeof(Known) + SLOTS_PER_RECORD * sizeof(uint32_t));
}

static void replace_table(Known *records, uint32_t *slots, size_t room)
{
    if (objects.records && objects.records != fewest_records)
        munmap(objects.slots, size_of_table(room_for_records()));
    objects.records = records;
    objects.slots = slots;
    objects.mask = (uint32_t)(SLOTS_PER_RECORD * room - 1);
}

static void forget_objects(void)
{
    memset(fewest_slots, 0, sizeof fewest_slots);
    replace_table(fewest_records, fewest_slots, FEWEST_OBJECTS);
    objects.count = 1;
}

static void grow_objects(void)
{
    size_t room = 2 * room_for_records(), size = size_of_table(room);
    uint32_t *slots = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (slots == MAP_FAILED) {
        stop_writing();
        forget_objects();
        return;
    }
#ifdef MADV_HUGEPAGE
    madvise(slots, size, MADV_HUGEPAGE);
#endif
    Known *records = memcpy(slots + SLOTS_PER_RECORD * room, objects.records, objects.count * sizeof(Known));
    replace_table(records, slots, room);
    for (uint32_t number = 1; number < objects.count; number++)
        index_record(number);
}

COLD Known *add_object(const void *address)
{
    if (objects.count == room_for_records())
        grow_objects();
    objects.records[objects.count] = (Known){.address = address};
    index_record(objects.count);
    return &objects.records[objects.count++];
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
