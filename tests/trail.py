"""A drawn trail camera with bursts and a lone photo, beside a time-lapse."""

import shutil
from datetime import datetime, timedelta

from rarefind.pipeline import Project

from drawing import bird, painter, write_photo

SIX = datetime(2026, 5, 31, 6)
SIZE = (640, 360)
SCENE_WIDTH = 480  # in which the animal's places are given


def name(number, camera="trail"):
    return f"{camera}/IMG_{number:04}.JPG"


# Each photo's number, with its seconds after six. The animal is in photos 2, 3 and 4, and in 11 and 12.
FIRST_BURST = {1: 0, 2: 1, 3: 3, 4: 4, 5: 5, 6: 6}
SECOND_BURST = {11: 30, 12: 31, 13: 32}  # near enough to be the first one's neighbour
LONE = {21: 50_000}
WITH_ANIMAL = {2: (120, 100), 3: (300, 180), 4: (400, 70), 11: (150, 250), 12: (420, 90)}
TIME_LAPSE = range(15)


def shoot(videos, number, seconds):
    visitors = [bird(0, 1, 90, WITH_ANIMAL[number])] if number in WITH_ANIMAL else []
    return write_photo(
        videos / name(number), SIX + timedelta(seconds=seconds), painter(visitors, 0, number, size=SIZE)(0)
    )


def draw_and_scan(folder):
    for number, seconds in (FIRST_BURST | SECOND_BURST | LONE).items():
        shoot(folder / "videos", number, seconds)
    for number in TIME_LAPSE:
        picture = painter(scene=1, seed=number)(0)
        write_photo(folder / "videos" / name(number, "lapse"), SIX + timedelta(seconds=5 * number), picture)
    Project(folder / "project").scan(folder / "videos")


def copy_of(made_once, tmp_path):
    return Project(shutil.copytree(made_once("trail", draw_and_scan) / "project", tmp_path / "project"))
