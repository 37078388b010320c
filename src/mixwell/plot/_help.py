"""Paragraphs that the plots' help shares."""

from mixwell._base.help import shared_help

plot_help = shared_help(
    variables="""
variables : str or iterable of str, optional
    Names (`theta[1]`), containers (`theta`) or patterns with `*`, for up to 24 panels. By
    default the worst four, or as many as `ax` holds.""",
    exclude="""
exclude : str or iterable of str, optional
    Variables never to show, named in the same way.""",
    panels="""
ax : Axes or array of Axes, optional
    Where to draw, one for each variable. By default a new figure.""",
    panels_returned="""
Axes or ndarray of Axes
    `ax` if it was given. Otherwise the new panel, or an array if there are several.""",
    ax="""
ax : Axes, optional
    Where to draw. By default a new figure.""",
    min_ess="""
min_ess : float
    The limit to draw.""",
)
