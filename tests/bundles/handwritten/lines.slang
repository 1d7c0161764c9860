module lines;

public struct Line
{
    public int slope;
    public int offset;

    public int at(int x) { return x * slope + offset; }
}
