"""What happens to a picture on its way, for robust.py. Each edit is `edit(picture, random) -> picture`."""

from dataclasses import replace

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from higan.pictures import Picture
from higan.pictures.channel import Channel, resized, through

# None is Android's bilinear filter, which does not antialias.
FILTERS = [Image.Resampling.BILINEAR, Image.Resampling.BICUBIC, Image.Resampling.LANCZOS, None]
SCREENS = [(1080, 2400), (1170, 2532), (1440, 3200), (1640, 2360), (1920, 1080), (2560, 1440), (3840, 2160)]
WORDS = ["look", "at", "this", "from", "yesterday", "where", "was", "it", "we", "should", "go", "again"]


def chain(*channels):
    def edit(picture, random):
        choices = {"resample": FILTERS[random.integers(len(FILTERS))], "progressive": random.random() < 0.5}
        return through([replace(channel, **choices) for channel in channels], picture)

    return edit


def then(*edits):
    def edit(picture, random):
        for each in edits:
            picture = each(picture, random)
        return picture

    return edit


def trim(picture, random):
    """Up to 1% from each edge."""
    left, top, right, bottom = (random.uniform(0, 0.01, 4) * (picture.size * 2)).round().astype(int)
    return Picture(picture.pixels[top : picture.size[1] - bottom, left : picture.size[0] - right])


def crop_half(picture, random):
    """Half the area, in any shape and place."""
    share = 0.5 ** random.random()
    width, height = np.ceil(np.multiply(picture.size, (share, 0.5 / share))).astype(int)
    left, top = random.integers(np.subtract(picture.size, (width - 1, height - 1)))
    return Picture(picture.pixels[top : top + height, left : left + width])


def crop_centre(picture, random):
    """To 1:1 or 4:5, 1080 pixels wide."""
    shape = np.array([1080, random.choice([1080, 1350])])
    width, height = (shape * min(picture.size / shape)).astype(int)
    left, top = np.subtract(picture.size, (width, height)) // 2
    return Picture(np.asarray(scaled(picture.pixels[top : top + height, left : left + width], 1080, random)))


def screenshot(picture, random):
    """Shown 1000 pixels wide or more in a light or dark chat, often with round corners and a time on it."""
    aspect = picture.size[0] / picture.size[1]
    screens = [screen for screen in SCREENS if screen[1] * aspect > 1100]
    width, height = screens[random.integers(len(screens))]
    widest = min(width, int(height * aspect), 1600)
    shown = scaled(picture.pixels, random.choice([1000, widest, random.integers(1000, widest)]), random)
    screen = chat((width, height), random)
    corner = random.integers(np.subtract(screen.size, shown.size) + 1).tolist()
    mask = Image.new("L", shown.size)
    ImageDraw.Draw(mask).rounded_rectangle((0, 0, *shown.size), random.choice([0, 0, 16, 40]), fill=255)
    if random.random() < 0.3:
        ImageDraw.Draw(shown).text(np.subtract(shown.size, (130, 60)), "12:45", "white", font_size=34)
    screen.paste(shown, corner, mask)
    result = Picture(np.asarray(screen))
    return result if random.random() < 0.5 else Channel(quality=int(random.integers(80, 96))).apply(result)


def chat(size, random):
    dark = random.random() < 0.5

    def colour(spread):
        shade = random.integers(0, spread + 1, 3)
        return tuple((shade if dark else 255 - shade).tolist())

    screen = Image.new("RGB", size, colour(random.choice([0, 30])))
    draw, ink = ImageDraw.Draw(screen), "white" if dark else "black"
    font, top = ImageFont.load_default(int(random.integers(22, 44))), 0
    while top < size[1]:
        lines = [" ".join(random.choice(WORDS, random.integers(2, 12))) for _ in range(random.integers(1, 5))]
        corner = random.integers(20, size[0] // 2), top + 30
        left, _, right, bottom = draw.multiline_textbbox(corner, "\n".join(lines), font)
        if random.random() < 0.25:
            draw.rectangle((0, top, size[0], bottom + 20), colour(70))
        else:
            draw.rounded_rectangle((left - 20, top + 10, right + 20, bottom + 20), 24, colour(70))
        draw.multiline_text(corner, "\n".join(lines), ink, font)
        top = bottom + random.integers(30, 90)
    return screen


def scaled(pixels, width, random):
    size = int(width), round(len(pixels) * width / pixels.shape[1])
    return resized(Image.fromarray(pixels), size, FILTERS[random.integers(len(FILTERS))])
