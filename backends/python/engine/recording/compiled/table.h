/* A table from an address to a record. A record never moves, so a pointer to it stays good while
 * Python code runs and another thread grows the table. */

typedef struct {
    const void *address;
    void *record;
} Slot;

typedef struct {
    Slot *slots;
    size_t capacity, count, record_size;
} Table;

static inline size_t scattered(const void *address)
{
    return (size_t)(((uint64_t)(uintptr_t)address * 0x9E3779B97F4A7C15u) >> 32);
}

static inline Slot *slot_for(Slot *slots, size_t capacity, const void *address)
{
    size_t index = scattered(address) & (capacity - 1);
    while (slots[index].address && slots[index].address != address)
        index = (index + 1) & (capacity - 1);
    return &slots[index];
}

static inline void *table_find(Table *table, const void *key)
{
    return table->slots ? slot_for(table->slots, table->capacity, key)->record : NULL;
}

static int table_grow(Table *table)
{
    size_t capacity = table->capacity ? table->capacity * 2 : 1024;
    Slot *slots = calloc(capacity, sizeof(Slot));
    if (!slots)
        return 0;
    for (size_t index = 0; index < table->capacity; index++)
        if (table->slots[index].address)
            *slot_for(slots, capacity, table->slots[index].address) = table->slots[index];
    free(table->slots);
    table->slots = slots;
    table->capacity = capacity;
    return 1;
}

COLD void *table_add(Table *table, const void *key)
{
    void *record;
    if (table->count * 2 >= table->capacity && !table_grow(table))
        return NULL;
    if ((record = calloc(1, table->record_size))) {
        *slot_for(table->slots, table->capacity, key) = (Slot){key, record};
        table->count++;
    }
    return record;
}

/* Return the record for a key, all zeros if it is new, or NULL if memory has run out. */
static inline void *table_get(Table *table, const void *key)
{
    void *record = table_find(table, key);
    return record ? record : table_add(table, key);
}
