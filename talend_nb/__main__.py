from talend_nb.runtime.control.startup import tune_garbage_collection


def main() -> int:
    tune_garbage_collection()
    from talend_nb import cli

    return cli.main()


if __name__ == "__main__":
    raise SystemExit(main())
