from tests.readme import check_examples


def test_the_examples_print_what_the_readme_shows(tmp_path):
    check_examples(tmp_path)
