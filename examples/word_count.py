"""Counts words in two worker processes. "the" should be counted four times, and is not."""

from collections import Counter
from multiprocessing import Pool

CHAPTERS = [
    "the tide came in and the boats rose",
    "the gulls followed the last boat home",
]


def count_words(chapter):
    words = chapter.split()
    return Counter(words)


def main():
    totals = {}
    with Pool(2) as pool:
        for counts in pool.map(count_words, CHAPTERS, chunksize=1):
            totals.update(counts)
    print("the:", totals["the"])


if __name__ == "__main__":
    main()
