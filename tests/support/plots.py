"""Reading back what a plot drew."""


def line(ax, label):
    (found,) = [each for each in ax.lines if each.get_label() == label]
    return found


def curve(ax, label):
    return line(ax, label).get_xydata().T


def band_limits(ax, label):
    (found,) = [each for each in ax.collections if each.get_label() == label]
    heights = found.get_paths()[0].vertices[:, 1]
    return heights.min(), heights.max()


def key(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def title(ax):
    return ax.get_title(loc="left")
