import os

from okstra.store.files import write_output


def test_output_goes_into_a_pipe_and_through_a_link_and_replaces_neither(tmp_path):
    pipe, link = tmp_path / "pipe", tmp_path / "link"
    os.mkfifo(pipe)
    link.symlink_to("report.md")

    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        write_output(pipe, "Piped.")
        assert reader.read() == "Piped."
    write_output(link, "Linked.")

    assert (pipe.is_fifo(), link.is_symlink(), link.read_text()) == (True, True, "Linked.")
