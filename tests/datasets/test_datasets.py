import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import savemat

import mien
from helpers import ASTRONAUT
from mien.datasets import read_dataset, read_photos
from mien.datasets.describing import LeftOut, require_any
from mien.datasets.landmark_files import landmark_file, read_landmarks
from mien.datasets.wider_face import OCCLUSION


def lay_out(root, files):
    """Text, or None for a picture, at each path."""
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        if text is None:
            shutil.copy(ASTRONAUT, root / name)
        else:
            (root / name).write_text(text)
    return root


def classes_of(label):
    return [
        label.classes[row.argmax()] if known else None
        for row, known in zip(label.values, label.known, strict=True)
    ]


def test_celeba_as_downloaded_with_absent_pictures(tmp_path):
    files = {
        "Anno/list_attr_celeba.txt": "3\nSmiling Male \n1.jpg  1 -1\n2.jpg -1  1\n3.jpg -1 -1\n",
        "Anno/identity_CelebA.txt": "1.jpg 7\n2.jpg 8\n3.jpg 9\n",
        "Eval/list_eval_partition.txt": "1.jpg 0\n2.jpg 1\n3.jpg 2\n",
        "Img/img_align_celeba/1.jpg": None,
        "Img/img_align_celeba/3.jpg": None,
    }
    dataset = read_dataset(lay_out(tmp_path, files))
    assert (dataset.absent, list(dataset.splits)) == (1, ["train", "test"])
    assert {name: label.values.tolist() for name, label in dataset.labels.items()} == {
        "smiling": [1, 0], "male": [0, 0]
    }  # fmt: skip
    assert list(dataset.groups["identity"]) == ["7", "9"]


def test_celeba_as_kaggle_has_it(tmp_path):
    files = {
        "list_attr_celeba.csv": "image_id,Smiling,Male\r\n1.jpg,1,-1\r\n2.jpg,-1,1\r\n",
        "list_eval_partition.csv": "image_id,partition\r\n1.jpg,0\r\n2.jpg,2\r\n",
    }
    files |= {f"img_align_celeba/img_align_celeba/{number}.jpg": None for number in (1, 2)}
    dataset = read_dataset(lay_out(tmp_path, files))
    assert (list(dataset.labels), list(dataset.splits)) == (["smiling", "male"], ["train", "test"])
    assert dataset.labels["male"].values.tolist() == [0, 1]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"FER2013Train/a.png": None, "FER2013Test/a.png": None}, r"FER\+, .* label\.csv"),
        ({"FER2013Train/a.png": None, "FER2013Test/label.csv": ""}, r"FER2013Train/label\.csv"),
        ({"WIDER_train/a.jpg": None, "WIDER_val/a.jpg": None}, "needs wider_face_split"),
    ],
)
def test_a_known_set_without_its_labels_is_no_class_folders(tmp_path, files, message):
    with pytest.raises(mien.DatasetError, match=message):
        read_dataset(lay_out(tmp_path, files))


def test_ferplus_shares_votes_and_drops_non_faces(tmp_path):
    rows = (
        'a.png,"(0, 0, 48, 48)",2,6,0,0,0,0,0,0,2,0\nb.png,"(0, 0, 48, 48)",1,0,0,0,0,0,0,0,0,9\n'
    )
    files = {"FER2013Test/label.csv": rows, "FER2013Test/a.png": None, "FER2013Test/b.png": None}
    label = read_dataset(lay_out(tmp_path, files)).split("test").labels["expression"]
    assert label.values[0, :2].tolist() == [0.25, 0.75]
    assert classes_of(label) == ["happiness", None]


def test_ferplus_majority_is_over_half_of_the_repeated_votes(tmp_path):
    votes = ["5,5,0,0,0,0,0,0,0,0", "5,4,1,0,0,0,0,0,0,0", "5,3,0,0,0,0,0,0,2,0"]
    rows = "".join(f"a.png,box,{row}\n" for row in votes)
    lay_out(tmp_path, {"FER2013Test/label.csv": rows, "FER2013Test/a.png": None})
    assert read_dataset(tmp_path).labels["expression"].has_majority.tolist() == [False, True, False]


def test_utkface_keeps_ethnic_group_out_of_the_labels(tmp_path):
    names = ["25_0_2_20170116174525125.jpg.chip.jpg", "39_1_20170116174525125.jpg.chip.jpg"]
    files = {f"UTKFace/{name}": None for name in names}
    files["split.csv"] = f"image,split\nUTKFace/{names[0]},test\nUTKFace/{names[1]},val\n"
    dataset = read_dataset(lay_out(tmp_path, files))
    assert list(dataset.labels) == ["age", "male"]
    assert dataset.labels["age"].values.tolist() == [25, 39]
    np.testing.assert_array_equal(dataset.labels["male"].values, [1, np.nan])
    assert list(dataset.groups["ethnic_group"]) == ["Asian", ""]
    assert list(dataset.groups["age_band"]) == ["20-29", "30-44"]
    assert list(dataset.splits) == ["test", "val"]


def test_utkface_takes_its_malformed_names(tmp_path):
    names = [
        "14_0_0_2017011022340900.jpg.chip.jpg",
        "20_1_0_20170116174525125.jpg.chip.jpg.jpg",
        "55_0_0_20170116232725357jpg.chip.jpg",
    ]
    labels = read_dataset(lay_out(tmp_path, dict.fromkeys(names))).labels
    assert [label.values.tolist() for label in labels.values()] == [[14, 20, 55], [1, 0, 1]]


def test_300w_points_start_at_one(tmp_path):
    points = "version: 1\nn_points: 68\n{\n" + "1 2\n" * 68 + "}\n"
    files = {"lfpw/testset/a.pts": points, "lfpw/testset/a.png": None}
    dataset = read_dataset(lay_out(tmp_path, files)).split("test")
    assert dataset.labels["landmarks"].values[0, 67].tolist() == [0.5, 1.5]


def test_wider_face_with_an_empty_picture_and_an_invalid_box(tmp_path):
    text = (
        "e/a.jpg\n0\n0 0 0 0 0 0 0 0 0 0\ne/b.jpg\n2\n1 2 3 4 0 0 0 0 0 0 \n5 6 7 8 0 0 0 1 2 0 \n"
    )
    files = {f"WIDER_val/images/e/{name}.jpg": None for name in "ab"}
    files["wider_face_split/wider_face_val_bbx_gt.txt"] = text
    empty, two = read_dataset(lay_out(tmp_path, files)).split("test").labels["boxes"].values
    assert len(empty) == 0
    assert two[:, :5].tolist() == [[1, 2, 4, 6, 1], [5, 6, 12, 14, 0]]
    assert two[:, OCCLUSION].tolist() == [0, 2]
    lay_out(tmp_path, {"split.csv": "image,split\nWIDER_val/images/e/a.jpg,Validation\n"})
    assert list(read_dataset(tmp_path).splits) == ["val", "unlisted"]


def test_fairface_has_age_bands_and_repeats_names_in_its_folders(tmp_path):
    header = "file,age,gender,race,service_test\n"
    files = {
        "fairface_label_train.csv": header
        + "train/1.jpg,3-9,Male,Indian,True\ntrain/2.jpg,0-2,Male,Black,True\n",
        "fairface_label_val.csv": header + "val/1.jpg,more than 70,Female,Latino_Hispanic,False\n",
        "train/1.jpg": None,
        "val/1.jpg": None,
    }
    dataset = read_dataset(lay_out(tmp_path, files))
    assert (dataset.absent, list(dataset.splits)) == (1, ["train", "test"])
    assert dataset.labels["age"].values.tolist() == [[3, 9], [70, 100]]
    assert dataset.labels["male"].values.tolist() == [1, 0]
    assert [cells[1] for cells in dataset.groups.values()] == [
        "70+",
        "female",
        "Latino or Hispanic",
    ]
    lay_out(tmp_path, {"split.csv": "image,split\ntrain/1.jpg,train\nval/1.jpg,val\n"})
    assert list(read_dataset(tmp_path).splits) == ["train", "val"]


def test_all_age_faces_has_the_age_in_the_name(tmp_path):
    files = {"image sets/train.txt": "00000A02.jpg 0\n", "image sets/val.txt": "09000A45.jpg 1\n"}
    files |= {f"original images/{name}.jpg": None for name in ("00000A02", "09000A45")}
    dataset = read_dataset(lay_out(tmp_path, files))
    assert [label.values.tolist() for label in dataset.labels.values()] == [[2, 45], [0, 1]]
    assert list(dataset.groups["sex"]) == ["female", "male"]
    assert list(dataset.split("test").groups["age_band"]) == ["45-59"]


def test_aflw2000_gives_yaw_first_and_drops_impossible_poses(tmp_path):
    shape = np.arange(204.0).reshape(3, 68)
    for number, angles in enumerate([(10, -65, 5), (120, 20, 0)]):
        stem = f"AFLW2000/image0000{number}"
        lay_out(tmp_path, {f"{stem}.jpg": None})
        pose = [*np.radians(angles), 0, 0, 0, 1]
        savemat(tmp_path / f"{stem}.mat", {"Pose_Para": pose, "pt3d_68": shape})
    dataset = read_dataset(tmp_path).split("test")
    np.testing.assert_allclose(dataset.labels["pose"].values, [(-65, 10, 5), [np.nan] * 3], 1e-5)
    assert dataset.labels["landmarks"].values[1, 2].tolist() == [2, 70]
    assert list(dataset.groups["yaw"]) == ["60+", "0-30"]


def test_face_masks_boxes_count_from_one(tmp_path):
    box = "<xmin>1</xmin><ymin>5</ymin><xmax>10</xmax><ymax>20</ymax>"
    face = f"<object><name>with_mask</name><bndbox>{box}</bndbox></object>"
    note = "annotations/maksssksksss0.xml"
    lay_out(tmp_path, {note: f"<annotation>{face}</annotation>", "images/maksssksksss0.png": None})
    (boxes,) = read_dataset(tmp_path).labels["boxes"].values
    np.testing.assert_array_equal(boxes, [[0, 4, 10, 20, 1, np.nan, np.nan, np.nan, 2]])
    with pytest.raises(mien.DatasetError, match=r"official layout: maksssksksss0\.xml"):
        read_dataset(lay_out(tmp_path, {note: "<annotation>"}))


def test_lfwa_with_its_official_split(tmp_path):
    names = ["A\\A_0001.jpg", "B\\B_0001.jpg"]
    lay_out(tmp_path, {"lfw/" + name.replace("\\", "/"): None for name in names})
    content = {"name": np.array(names, object), "AttrName": np.array(["Bald", "Male"], object)}
    savemat(tmp_path / "lfw_att_40.mat", content | {"label": [[1, 0], [1, 1]]})
    savemat(
        tmp_path / "indices_train_test.mat", {"indices_img_train": [2], "indices_img_test": [1]}
    )
    dataset = read_dataset(tmp_path)
    assert list(dataset.splits) == ["test", "train"]
    assert dataset.labels["male"].values.tolist() == [0, 1]
    assert list(dataset.groups["identity"]) == ["A", "B"]


def test_affectnet_in_both_layouts(tmp_path):
    header = (
        "subDirectory_filePath,face_x,face_y,face_width,face_height,facial_landmarks,expression\n"
    )
    files = {f"full/Manually_Annotated_Images/1/{name}.jpg": None for name in "abc"}
    files["full/Manually_Annotated_file_lists/training.csv"] = (
        header + "1/a.jpg,1,1,9,9,1;2,2\n1/b.jpg,1,1,9,9,1;2,10\n"
    )
    files["full/Manually_Annotated_file_lists/validation.csv"] = header + "1/c.jpg,1,1,9,9,1;2,6\n"
    files |= {"small/val_set/images/7.jpg": None, "small/val_set/annotations/7_aro.npy": ""}
    lay_out(tmp_path, files)
    np.save(tmp_path / "small/val_set/annotations/7_exp.npy", "3")
    full, small = read_dataset(tmp_path / "full"), read_dataset(tmp_path / "small")
    assert classes_of(full.labels["expression"]) == ["sadness", None, "anger"]
    assert list(full.splits) == ["train", "train", "test"]
    assert classes_of(small.split("test").labels["expression"]) == ["surprise"]


def test_class_folders_with_and_without_splits(tmp_path):
    names = ["Train/cap/deep/1.jpg", "Train/hat/2.jpg", "Train/loose.jpg", "valid/hat/3.jpg"]
    dataset = read_dataset(lay_out(tmp_path, dict.fromkeys([*names, ".git/x/4.jpg"])))
    assert classes_of(dataset.labels["class"]) == ["cap", "hat", None, "hat"]
    assert list(dataset.splits) == ["train", "train", "train", "val"]
    assert list(read_dataset(tmp_path / "Train").splits) == ["", "", ""]


def test_what_is_no_data_set_is_named(tmp_path):
    for place, message in ((tmp_path / "gone", "does not exist"), (tmp_path, "no subfolders")):
        with pytest.raises(mien.DatasetError, match=message):
            read_dataset(place)
    with pytest.raises(mien.DatasetError, match="departs from its official layout"):
        read_dataset(lay_out(tmp_path, {"list_attr_celeba.txt": "1\nMale\n1.jpg x\n"}))


def test_ucla_faces_split_by_order_and_labelled_by_folder(tmp_path):
    files = {f"images/{number}.jpg": None for number in range(5)}
    lay_out(tmp_path, files | dict.fromkeys(["male_images/0.jpg", "female_images/4.jpg"]))
    (tmp_path / "landmarks").mkdir()
    for number in range(5):
        savemat(tmp_path / f"landmarks/{number}.mat", {"lms": np.full((68, 2), number + 0.25)})
    dataset = read_dataset(tmp_path)
    assert list(dataset.splits) == ["train"] * 4 + ["test"]
    assert classes_of(dataset.labels["sex"]) == ["male", None, None, None, "female"]
    assert dataset.labels["landmarks"].values[3, 67].tolist() == [3.25, 3.25]
    assert landmark_file(tmp_path / "images/3.jpg") == tmp_path / "landmarks/3.mat"

    savemat(tmp_path / "landmarks/2.mat", {"lms": np.ones((5, 2))})
    with pytest.raises(mien.DatasetError, match=r"2\.mat has 5, but .*0\.mat has 68"):
        read_dataset(tmp_path)
    (tmp_path / "landmarks/2.mat").write_bytes(b"")
    with pytest.raises(mien.DatasetError, match=r"2\.mat: it is no MATLAB file"):
        read_dataset(tmp_path)
    (tmp_path / "landmarks/2.mat").unlink()
    with pytest.raises(mien.DatasetError, match=r"2\.jpg has no"):
        read_dataset(tmp_path)


@given(st.lists(st.tuples(st.integers(-99, 999), st.integers(-99, 999)), min_size=3), st.data())
def test_a_pts_file_is_read_whole_or_refused(tmp_path_factory, points, data):
    path = tmp_path_factory.getbasetemp() / "a.pts"
    lines = ["version: 1", f"n_points:  {len(points)}", "{", *(f"{x} {y}" for x, y in points), "}"]
    path.write_text("\r\n".join(lines))
    np.testing.assert_array_equal(read_landmarks(path) + 0.5, points)
    lines[data.draw(st.integers(2, len(lines) - 1))] = data.draw(
        st.sampled_from(["", "1", "1 x", "1 nan", "1 2 3 4"])
    )
    path.write_text("\n".join(lines))
    with pytest.raises(mien.DatasetError, match=r"landmarks in .*a\.pts"):
        read_landmarks(path)


def test_photos_need_no_labels(tmp_path):
    with pytest.raises(mien.DatasetError, match="holds no pictures"):
        read_photos(tmp_path)
    lay_out(tmp_path, {"a.jpg": None, "a.pts": "", "b.jpg": None})
    assert (len(read_photos(tmp_path)), read_photos(tmp_path).labels) == (2, {})
    assert list(read_photos(tmp_path / "b.jpg").paths) == [str(tmp_path / "b.jpg")]


def test_an_error_for_all_pictures_leads_with_the_commonest_cause():
    left_out = [LeftOut("a.jpg", "no face"), *(LeftOut(f"{n}.jpg", "unreadable") for n in "bc")]
    with pytest.raises(mien.DatasetError, match=r"\(unreadable: 2; no face: 1\), such as b\.jpg"):
        require_any(0, left_out)
