"""The ids of posts: each post needs one, and one that no other post of its split has."""

from dataclasses import replace

from hasoc_kit.core.posts import Posts
from hasoc_kit.data.findings import SCIENTIFIC, count, repeats
from hasoc_kit.util import progress
from hasoc_kit.util.errors import HasocError, listing


def with_usable_ids(posts: Posts, split: str | None) -> Posts:
    """A repeated id is refused unless the posts are only learnt from or scored."""
    refuse_empty_ids(posts)
    if split == "train" or (split == "dev" and posts.labels):
        return _with_distinct_ids(posts)
    refuse_repeated_ids(posts)
    return posts


def refuse_empty_ids(posts: Posts) -> None:
    if "" in posts.ids:
        row = posts.rows[posts.ids.index("")]
        raise HasocError(f"{posts.source}, row {row}: the id is empty. Give the post an id, or remove the row.")


def refuse_repeated_ids(posts: Posts) -> None:
    """For posts that a run file or a gold file must be able to name."""
    if groups := repeats(posts.ids):
        first, second, *_ = groups[0]
        name = posts.ids[first]
        rounded = SCIENTIFIC.fullmatch(name)
        fix = "A spreadsheet has rounded the ids: use the original file" if rounded else "Give each post its own id"
        raise HasocError(
            f"{posts.source}, row {posts.rows[second]}: the id {name!r} is also in row {posts.rows[first]}. {fix}."
        )


def _with_distinct_ids(posts: Posts) -> Posts:
    """The second post with the id `7` becomes `7#2`."""
    ids, taken, groups = list(posts.ids), set(posts.ids), repeats(posts.ids)
    for first, *later in groups:
        number = 1
        for place in later:
            while ids[place] in taken:
                number += 1
                ids[place] = f"{ids[first]}#{number}"
            taken.add(ids[place])
    if groups:
        progress.note(
            f"{posts.source}, rows {listing((posts.rows[at] for group in groups for at in group), 5)}: "
            f"{count(len(groups), 'id')} repeated. Every post is kept, under an id such as {ids[groups[0][1]]!r}."
        )
    return replace(posts, ids=ids)


def original_ids(ids: list[str]) -> list[str]:
    """The ids as they were before `with_usable_ids` told repeated ones apart."""
    known, parts = set(ids), (name.rpartition("#") for name in ids)
    return [stem if stem in known and number.isdecimal() else stem + mark + number for stem, mark, number in parts]
