"""What a split holds once another file is added to it: a test file and its gold labels become one."""

from dataclasses import replace

from hasoc_kit.core.posts import Posts
from hasoc_kit.util.errors import HasocError, listing


def attach_labels(posts: Posts, gold: Posts) -> Posts:
    """The posts with the labels of a gold file that has the same ids."""
    if strangers := sorted(set(gold.ids) ^ set(posts.ids)):
        raise HasocError(
            f"{gold.source} does not label the posts of {posts.source}: {len(strangers):,} ids are in only one of "
            f"them ({listing(strangers, 3)}). Give the gold file of this split."
        )
    gold = _ordered_as(posts, gold)
    votes = {name: shares for name, shares in posts.votes.items() if name not in gold.labels}
    return replace(posts, labels=posts.labels | gold.labels, votes=votes | gold.votes)


def same_posts(one: Posts, other: Posts) -> bool:
    """Whether they have the same ids and texts, whatever their order, spacing and labels."""
    return one.identity == other.identity


def agree(held: Posts, new: Posts) -> bool:
    """Whether they are the same posts, with the same labels, contexts and groups wherever both have some."""
    if not same_posts(held, new):
        return False
    new = _ordered_as(held, new)
    pairs = [(held.contexts, new.contexts), (held.groups, new.groups)]
    return labels_agree(held, new) and all(ours == theirs for ours, theirs in pairs if ours and theirs)


def labels_agree(held: Posts, new: Posts) -> bool:
    """For two files with the same ids: whether they label them alike, in the subtasks that both label."""
    new = _ordered_as(held, new)
    same_votes = all(held.votes.get(name, votes) == votes for name, votes in new.votes.items())
    return same_votes and all(held.labels.get(name, labels) == labels for name, labels in new.labels.items())


def completed(posts: Posts, other: Posts) -> Posts:
    """The posts, with whatever only `other`, another file of the same posts, has."""
    other = _ordered_as(posts, other)
    return replace(
        posts,
        labels=other.labels | posts.labels,
        votes=other.votes | posts.votes,
        columns=other.columns | posts.columns,
        contexts=posts.contexts or other.contexts,
        groups=posts.groups or other.groups,
    )


def _ordered_as(model: Posts, posts: Posts) -> Posts:
    place = {name: index for index, name in enumerate(posts.ids)}
    return posts.take(place[name] for name in model.ids)
