from talend_nb.runtime.control.startup import hurry


def main() -> int:
    hurry()
    from talend_nb import cli

    return cli.main()


if __name__ == "__main__":
    raise SystemExit(main())
