/* The host's hash table, and the pool of texts that is built on it. */
#include "tests/unit/unit.h"

#include "support/text_pool.h"

struct pair {
    int from, to, tag;
};

TEST(entries_keep_their_values_and_order_as_the_table_grows)
{
    enum { COUNT = 5000 };
    HASH_TABLE_OF(struct pair, int64_t) table = {0};
    assert_null(hash_find(&table, {0, 0, 0}));
    for (int i = 0; i < 2 * COUNT; i++) {
        bool is_new;
        *hash_insert(&table, &is_new, {1, 2, i % COUNT}) += i;
        assert_int_equal(is_new, i < COUNT);
    }
    assert_int_equal(table.count, COUNT);
    for (int i = 0; i < COUNT; i++) {
        assert_int_equal(table.items[i].key.tag, i);
        assert_int_equal(*hash_find(&table, {1, 2, i}), 2 * i + COUNT);
    }
    assert_null(hash_find(&table, {2, 1, 0}));
    hash_deinit(&table);
    assert_null(hash_find(&table, {1, 2, 0}));
}

TEST(equal_texts_are_kept_once)
{
    struct text_pool pool = {0};
    const char *first = text_intern(&pool, "MPI_Recv"), *empty = text_intern(&pool, "");
    assert_ptr_equal(text_intern(&pool, (char[]){"MPI_Recv"}), first);
    assert_ptr_equal(text_pool_find(&pool, ""), empty);
    assert_null(text_pool_find(&pool, "MPI_Rec"));
    assert_int_equal(text_number(empty), 1);
    text_pool_deinit(&pool);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(entries_keep_their_values_and_order_as_the_table_grows),
        cmocka_unit_test(equal_texts_are_kept_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
